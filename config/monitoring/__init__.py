"""Is everything all right? The home page, `status`, `/metrics` and the alerts all ask here."""
