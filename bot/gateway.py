"""The bot's answers to `pools.gateway.Gateway`."""

from bot.admin.bubbles import draw
from bot.admin.chats import chat_offers as chat_offers
from bot.chat.menu import follow_choice as follow_choice
from bot.draws.winners import ask_to_confirm as ask_to_confirm
from bot.draws.winners import still_members as still_members
from bot.events.mailings import sample_of_change
from bot.identity import link_prefix as link_prefix
from bot.posts.captions import check_design as check_design
from bot.posts.photos import explain_design as explain_design
from bot.questions.prompts import ask_winners as ask_winners
from bot.words.rewording import copy_words as copy_words
from pools.models import Pool


def picture_of_change(pool: Pool) -> str:
    return draw(sample_of_change(pool))
