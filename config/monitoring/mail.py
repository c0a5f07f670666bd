from contextlib import suppress
from smtplib import SMTPResponseException

from django.core.mail.backends import smtp


class EmailBackend(smtp.EmailBackend):
    """Takes up a relay's offer of STARTTLS where the settings do not demand encryption.

    As between mail servers, the certificate is then not checked. No login is at stake, and a relay
    with a certificate of its own making would otherwise get no mail at all.
    """

    def open(self) -> bool | None:
        opened = super().open()
        if opened and self.connection and not (self.use_tls or self.use_ssl):
            self.connection.ehlo_or_helo_if_needed()
            if self.connection.has_extn("starttls"):
                # Postfix makes the offer even when its certificate is missing, and then refuses.
                with suppress(SMTPResponseException):
                    self.connection.starttls()
        return opened
