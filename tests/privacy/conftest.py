from tests.beside.conftest import other as other
from tests.draws.chat.conftest import gift as gift
from tests.webhooks.conftest import listen as listen
