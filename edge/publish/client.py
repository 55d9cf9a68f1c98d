"""A paho client set up from the `mqtt` section."""

import ssl

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from edge.config.types import MqttConfig
from edge.errors import InputError

KEEPALIVE_S = 30


def make_client(
    config: MqttConfig, client_id: str = "", *, reconnect: bool = False, manual_ack: bool = False
) -> Client:
    """MQTT 5, because under 3.1.1 a broker acknowledges even the messages that it refuses."""
    client = Client(
        CallbackAPIVersion.VERSION2,
        client_id,
        protocol=MQTTProtocolVersion.MQTTv5,
        reconnect_on_failure=reconnect,
        manual_ack=manual_ack,
    )
    if config.uses_tls:
        client.tls_set_context(_tls_context(config))
    if config.username:
        client.username_pw_set(config.username, _password(config))
    return client


def _tls_context(config: MqttConfig) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
    except OSError as error:
        raise InputError(f"mqtt.ca_file {config.ca_file}: {error.strerror}") from None
    if config.cert_file:
        try:
            context.load_cert_chain(config.cert_file, config.key_file, password="")
        except OSError as error:
            raise InputError(f"mqtt.cert_file {config.cert_file}, or its key: {error.strerror}") from None
    return context


def _password(config: MqttConfig) -> str | None:
    if config.password_file is None:
        return config.password.get_secret_value() if config.password else None
    try:
        return config.password_file.read_text(encoding="utf-8-sig").rstrip("\n")
    except OSError as error:
        raise InputError(f"mqtt.password_file {config.password_file}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"mqtt.password_file {config.password_file}: save it as UTF-8") from None


def explain(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}); check ca_file, host and the clock"
    return str(getattr(error, "strerror", None) or error)
