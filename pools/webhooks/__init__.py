"""Telling other servers of the feed, to the Standard Webhooks specification."""
