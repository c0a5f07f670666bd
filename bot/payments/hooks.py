from bot.models import Message
from bot.outbox import kinds
from bot.payments.sending import RefundHandler

kinds.register(RefundHandler(), Message.Kind.REFUND)
