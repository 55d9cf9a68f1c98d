"""Anonymous classroom behaviour counts, from camera to MQTT."""

import os

# These libraries read their settings once, on import, so they are set before anything can import them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", "50000000")
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and our arrays are tiny
