"""What stands between a request and its view: its host, its body and its rate."""
