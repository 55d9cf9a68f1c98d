"""The settings of the teachers' pages."""

from pydantic import Field, model_validator

from edge.config.section import Host, SecretPath, Section, is_loopback


class WebConfig(Section):
    host: Host
    port: int = Field(8443, ge=1, le=65535)
    url: str | None = Field(None, pattern=r"^https?://[^\s/?#]+/?$", max_length=200)
    tls: bool | None = None
    cert_file: SecretPath | None = None
    key_file: SecretPath | None = None

    @property
    def uses_tls(self) -> bool:
        return self.tls if self.tls is not None else bool(self.cert_file) or not is_loopback(self.host)

    @property
    def base_url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return (self.url or f"http{'s' * self.uses_tls}://{host}:{self.port}").removesuffix("/")

    @model_validator(mode="after")
    def _reachable_and_private(self) -> "WebConfig":
        if self.uses_tls and not self.cert_file:
            raise ValueError("give cert_file and key_file, as a link is a secret; or else set tls: false")
        if not self.uses_tls and self.cert_file:
            raise ValueError("cert_file needs TLS; remove it or tls: false")
        if self.host in ("0.0.0.0", "::") and not self.url:
            raise ValueError("with this host, give the url that teachers will open, for their links")
        return self
