import ssl
from contextlib import suppress
from smtplib import SMTPResponseException

from django.conf import settings
from django.core.mail.backends import smtp


class EmailBackend(smtp.EmailBackend):
    """Also accepts a relay's offer of STARTTLS when the settings do not demand encryption."""

    @property
    def ssl_context(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        if not settings.EMAIL_CHECKS_CERTIFICATE:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        return context

    def open(self) -> bool | None:
        opened = super().open()
        if opened and self.connection and not (self.use_tls or self.use_ssl):
            self.connection.ehlo_or_helo_if_needed()
            if self.connection.has_extn("starttls"):
                # Postfix makes the offer even when its certificate is missing, and then refuses.
                with suppress(SMTPResponseException):
                    self.connection.starttls(context=self.ssl_context)
        return opened
