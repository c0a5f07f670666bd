from bot.questions.models import AnswerMark
from pools.personal import SECTIONS, Section, by_holder

SECTIONS["last_answers"] = Section(AnswerMark, by_holder("claim__holder"))
