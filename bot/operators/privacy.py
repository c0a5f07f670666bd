from bot.models import Message
from bot.operators.models import OperatorLink
from bot.operators.prompts import messages_naming
from bot.outbox.queue import cancel
from pools.actions.erasing import AT_ONCE, TRACES, Trace
from pools.personal import SECTIONS, Section, by_holder

SECTIONS["operator_links"] = Section(
    OperatorLink, by_holder(), without=("code_digest", "password_digest", "login_nonce")
)
AT_ONCE.append(lambda holder: OperatorLink.objects.filter(holder=holder).delete())
AT_ONCE.append(
    lambda holder: cancel(
        Message.objects.filter(messages_naming(holder)), "The person's data was erased."
    )
)
TRACES["message to an operator"] = Trace(
    lambda holder: Message.objects.filter(messages_naming(holder)).values_list("pk", flat=True),
    lambda ids: Message.objects.filter(pk__in=ids).update(params={}),
)
