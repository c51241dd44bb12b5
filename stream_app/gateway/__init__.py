"""The gateway: websocket fan-out, pages and health."""
