"""The questions of /new, and what the bot says between them."""

from functools import partial

from bot.words.phrases import Form, general

_button = partial(general, form=Form.BUTTON)

GO_ON = general("drafts.go_on", "You have a draft already. Go on with it, or discard it.")
NOT_USED = general(
    "drafts.not_used", "I did not use that message, because it does not answer my latest question."
)
USE_A_BUTTON = general("drafts.use_a_button", "Please use one of the buttons.")
MOVED_ON = general(
    "drafts.moved_on", "That button is out of date. Use my latest message.", Form.POPUP
)
NO_DRAFT = general("drafts.no_draft", "That draft is finished. /new starts another.", Form.POPUP)
WILL_NOT_DO = general("drafts.will_not_do", "That will not do. {reason}")
NOT_FETCHED = general("drafts.not_fetched", "Telegram did not give me that file. Send it again.")
TELEGRAM_SILENT = general(
    "drafts.telegram_silent",
    "Telegram did not answer me, so nothing is published. Press Back to try again.",
)
FAULT = general(
    "drafts.fault", "Something went wrong, and nothing is published. Press Back to try again."
)
BACK_BUTTON = _button("drafts.back_button", "Back")
KEEP_BUTTON = _button("drafts.keep_button", "No change")
DONE_BUTTON = _button("drafts.done_button", "That is all")
NONE_BUTTON = _button("drafts.none_button", "Leave it out")
DISCARD_BUTTON = _button("drafts.discard_button", "Discard")
ASK_DISCARD = general("drafts.ask_discard", "Discard this draft? That cannot be undone.")
DISCARDED = general("drafts.discarded", "The draft is discarded. /new starts another.")

ASK_KIND = general(
    "drafts.ask_kind",
    "What shall we make?\n\n"
    "<b>A giveaway</b>: people enter, and a draw that anyone can check picks the winners.\n"
    "<b>A drop</b>: first come, first served.\n"
    "<b>An event</b>: seats at a time and a place.",
)
GIVEAWAY_BUTTON = _button("drafts.giveaway_button", "A giveaway")
DROP_BUTTON = _button("drafts.drop_button", "A drop")
EVENT_BUTTON = _button("drafts.event_button", "An event")

ASK_POST = general(
    "drafts.ask_post",
    "Send me the post, as you would write it in your channel. It can have formatting and a photo. "
    "Its first line is the title. I add the count, the times and the button.",
)
ASK_TEXT = general(
    "drafts.ask_text", "I have the photo. Now send the text. Its first line is the title."
)
NOT_A_POST = general("drafts.not_a_post", "A post can have text and a photo, but nothing else.")
ONE_PHOTO = general("drafts.one_photo", "A post has one photo, so I take one of the album.")
TOO_LONG_FOR_A_PHOTO = general(
    "drafts.too_long_for_a_photo",
    "With my lines the text is too long to go under a photo. Shorten it, or send it without the "
    "photo.\nCharacters too many: {count}",
)
ASK_TITLE = general("drafts.ask_title", "What is its title? A few plain words will do.")
ASK_PLACE = general("drafts.ask_place", "Where is it? Send the place or the address.")
ONE_LINE = general("drafts.one_line", "Please send it as text. The limit on characters: {count}.")
ASK_LANGUAGE = general(
    "drafts.ask_language", "In which language shall I write my part of the post?"
)

ASK_PRIZES = general(
    "drafts.ask_prizes",
    "How many winners? Tap or send a number.\n\n"
    "If the prizes differ, list them instead, the best first:\n"
    "<code>1 A console\n5 Game key</code>",
)
ASK_SLOTS = general("drafts.ask_slots", "How many people can get it? Tap or send a number.")
ASK_SEATS = general("drafts.ask_seats", "How many seats are there? Tap or send a number.")
NOT_A_NUMBER = general("drafts.not_a_number", "That is not a number from 1 up.")
NOT_PRIZES = general(
    "drafts.not_prizes",
    "Begin each line with how many there are. The limit on lines is {count}, and that on the "
    "characters of a name is {total}.",
)
CODES_BUTTON = _button("drafts.codes_button", "I have codes to hand out")
ASK_CODES = general(
    "drafts.ask_codes",
    "Paste the codes, one on each line, or send them as a text, CSV or Excel file. Each goes to "
    "one person.",
)
NOT_CODES = general("drafts.not_codes", "I can read codes only from text or from a file.")
CODES_SO_FAR = general("drafts.codes_so_far", "Codes so far: {count}. Send more, or go on.")
CLEAR_BUTTON = _button("drafts.clear_button", "Remove them")
ASK_HEADING = general(
    "drafts.ask_heading", "The list begins with something unlike the rest. Is that a code too?"
)
IS_A_CODE_BUTTON = _button("drafts.is_a_code_button", "Yes, it is a code")
IS_A_HEADING_BUTTON = _button("drafts.is_a_heading_button", "No, it is a heading")
CODES_UNREAD = general(
    "drafts.codes_unread",
    "I took none of those. {reason}\n\nSend only the codes, one on each line. The admin can read "
    "more kinds of file.",
)
CODES_REPEATED = general("drafts.codes_repeated", "Left out as repeats: {count}")
CODES_REJECTED = general("drafts.codes_rejected", "Lines left out: {other}. {reason}")
CODES_WITH_SPACES = general(
    "drafts.codes_with_spaces", "Codes with a space inside: {count}. Check that none is a remark."
)
CODES_TAKEN = general(
    "drafts.codes_taken", "Codes left out, because another pool has them: {count}"
)
TOO_MANY_CODES = general(
    "drafts.too_many_codes",
    "That is too much for the chat, where the limit on codes is {count}. Import them in the admin.",
)

ASK_START = general("drafts.ask_start", "When does it start?")
ASK_DRAW = general("drafts.ask_draw", "When is the draw? The buttons count from now.")
ASK_CLOSE = general("drafts.ask_close", "When does it close? The buttons count from now.")
ASK_OPENING = general(
    "drafts.ask_opening", "When shall it open and be posted? The buttons count from now."
)
HOW_TO_TYPE_A_TIME = general(
    "drafts.how_to_type_a_time",
    "You can send a day and an hour, such as <code>tomorrow 18:00</code> or "
    "<code>26.03 18:00</code>.",
)
IN_ZONE = general("drafts.in_zone", "Your time zone: {zone}")
NOT_A_TIME = general("drafts.not_a_time", "I could not find a day and an hour in that.")
CLOCKS_CHANGE = general(
    "drafts.clocks_change",
    "The clocks change then, so that hour is skipped or comes twice. Choose another.",
)
TIME_PASSED = general("drafts.time_passed", "This time has passed: {time}")
OPENS_TOO_LATE = general("drafts.opens_too_late", "It must open before this: {time}")
WHICH_TIME = general("drafts.which_time", "Which of these do you mean?")
TIME_BUTTON = _button("drafts.time_button", "{time}")
AT_ONCE_BUTTON = _button("drafts.at_once_button", "At once")
ASK_ZONE = general(
    "drafts.ask_zone",
    "I need to know your time zone, and will remember it. What time does your clock show now? "
    "Send it like <code>14:05</code>, or name a large city near you.",
)
WHICH_ZONE = general("drafts.which_zone", "Which of these has the same time as you all year?")
NOT_A_ZONE = general("drafts.not_a_zone", "I found no time zone for that.")

ASK_PLACES = general("drafts.ask_places", "Where shall I post it?")
ASK_MEMBERS = general(
    "drafts.ask_members", "Must people be in a channel to take part? Pick each one that they need."
)
HOW_TO_NAME_A_CHAT = general(
    "drafts.how_to_name_a_chat",
    "If I am an admin of one that is not listed, send its @username or forward me one of its "
    "posts.",
)
ADD_CHANNEL_BUTTON = _button("drafts.add_channel_button", "Add me to a channel")
ADD_GROUP_BUTTON = _button("drafts.add_group_button", "Add me to a group")
NO_POST_BUTTON = _button("drafts.no_post_button", "Nowhere, just give me the link")
ANYBODY_BUTTON = _button("drafts.anybody_button", "No, anybody can")
CHAT_ADDED = general("drafts.chat_added", "I am in <b>{chat}</b> now. /new makes a post for it.")
NO_SUCH_CHAT = general("drafts.no_such_chat", "I found no channel or group for this: {chat}")
TOO_MANY_CHATS = general("drafts.too_many_chats", "The limit on chats is {count}.")
CANNOT_POST = general(
    "drafts.cannot_post",
    "I may not post this in <b>{chat}</b>. Make me an admin there who can post, or tap it to take "
    "it off the list.",
)
CANNOT_CHECK = general(
    "drafts.cannot_check",
    "I cannot see who is in <b>{chat}</b>. Make me an admin there, or tap it to take it off the "
    "list.",
)

PREVIEW = general("drafts.preview", "Above is your post, as people will see it.")
ONLY_A_PREVIEW = general("drafts.only_a_preview", "This is only the preview.", Form.POPUP)
GOES_TO = general("drafts.goes_to", "The post goes to: {chats}")
GOES_NOWHERE = general("drafts.goes_nowhere", "I will post it nowhere, and give you its link.")
GOES_LATER = general("drafts.goes_later", "It opens later: {time}")
PUBLISH_BUTTON = _button("drafts.publish_button", "Publish now")
LATER_BUTTON = _button("drafts.later_button", "Publish later")
SCHEDULE_BUTTON = _button("drafts.schedule_button", "Publish it then")
CHANGE_BUTTON = _button("drafts.change_button", "Change something")
ADMIN_BUTTON = _button("drafts.admin_button", "Finish it in the admin")
ASK_CHANGE = general("drafts.ask_change", "What would you like to change?")
KIND_LABEL = _button("drafts.kind_label", "What it is")
POST_LABEL = _button("drafts.post_label", "The post")
TITLE_LABEL = _button("drafts.title_label", "The title")
AMOUNT_LABEL = _button("drafts.amount_label", "How many")
CODES_LABEL = _button("drafts.codes_label", "The codes")
START_LABEL = _button("drafts.start_label", "When it starts")
CLOSE_LABEL = _button("drafts.close_label", "When it ends")
PLACE_LABEL = _button("drafts.place_label", "The place")
PLACES_LABEL = _button("drafts.places_label", "Where it is posted")
MEMBERS_LABEL = _button("drafts.members_label", "Who can take part")
ZONE_LABEL = _button("drafts.zone_label", "My time zone")
LANGUAGE_LABEL = _button("drafts.language_label", "The post's language")

PUBLISHED = general("drafts.published", "<b>{title}</b> is open.")
SCHEDULED = general("drafts.scheduled", "<b>{title}</b> is ready, and opens later: {time}")
SAVED = general(
    "drafts.saved",
    "<b>{title}</b> is saved, but paused and not posted. When it is ready, press Resume and then "
    "Announce in the admin.",
)
ITS_LINK = general("drafts.its_link", "The link to share: {link}")
WHAT_NEXT = general(
    "drafts.what_next",
    "/manage shows how it goes. The admin has all other settings, and /login lets you in: {link}",
)
