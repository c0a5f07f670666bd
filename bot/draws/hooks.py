from bot.draws import claims as claims
from bot.draws import edits
from pools import ledger

ledger.recorded.connect(edits.hurry)
