"""Is everything all right? The home page, `status`, `/metrics` and alert mail all ask here."""
