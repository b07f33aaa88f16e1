"""The language model: any OpenAI-compatible endpoint, within a daily cap."""

import json
from dataclasses import asdict, dataclass
from ipaddress import ip_network

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from matching.crawl.models import ModelUse
from protection import net

# A small model on a CPU says nothing for minutes.
LIMITS = net.Limits(max_bytes=1 << 20, seconds=600, patience=600)
MAX_ANSWER_TOKENS = 700
# A model that reasons spends its allowance on that too.
MAX_REASONING_TOKENS = 8000
_EVERYWHERE = (ip_network("0.0.0.0/0"), ip_network("::/0"))


@dataclass(frozen=True)
class ChatMessage:
    role: str
    content: str


class CapReached(Exception):
    pass


class NoAnswer(Exception):
    """Its text is a short code."""


def calls_left() -> int:
    used = ModelUse.objects.filter(day=timezone.localdate()).values_list("calls", flat=True).first()
    return max(0, settings.SKILL_CALLS_A_DAY - (used or 0))


def ask(messages: list[ChatMessage]) -> str:
    today, _ = ModelUse.objects.get_or_create(day=timezone.localdate())
    within_cap = ModelUse.objects.filter(pk=today.pk, calls__lt=settings.SKILL_CALLS_A_DAY)
    if not within_cap.update(calls=F("calls") + 1):
        raise CapReached
    request: dict[str, object] = {
        "model": settings.SKILL_MODEL,
        "messages": [asdict(message) for message in messages],
        "temperature": 0.2,
        "max_tokens": MAX_ANSWER_TOKENS,
    }
    headers = {"Content-Type": "application/json"}
    if settings.SKILL_MODEL_KEY:
        headers["Authorization"] = f"Bearer {settings.SKILL_MODEL_KEY}"
    url = settings.SKILL_MODEL_URL.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    # The operator named this one origin, so it may be private. Listing its network for the shared
    # client instead would open that whole network to crawled pages.
    client = net.Client(net.Guard(_EVERYWHERE, settings.ONLY_ORIGINS or [url]))
    try:
        while True:
            response = client.post(url, json.dumps(request).encode(), headers=headers, limits=LIMITS)
            if response.status != 400 or not _drop_refused(request, response.body):
                break
        if not response.ok:
            raise NoAnswer(f"model_http_{response.status}")
        return str(json.loads(response.body)["choices"][0]["message"]["content"] or "")
    except net.FetchError as error:
        raise NoAnswer(f"model_{error.reason}") from None
    except (ValueError, LookupError, TypeError):
        raise NoAnswer("model_bad_answer") from None
    finally:
        client.close()


def _drop_refused(request: dict[str, object], refusal: bytes) -> bool:
    """Some models take neither of these, and name one at a time. Older servers know no other."""
    refused = [name for name in ("max_tokens", "temperature") if name in request and name.encode() in refusal]
    for name in refused:
        del request[name]
    if "max_tokens" in refused:
        request["max_completion_tokens"] = MAX_REASONING_TOKENS
    return bool(refused)
