"""Settings, one module for each concern. docs/operator/settings.md lists the variables they read."""

from protection.settings.accounts import *  # noqa: F403
from protection.settings.core import *  # noqa: F403
from protection.settings.crawl import *  # noqa: F403
from protection.settings.matching import *  # noqa: F403
from protection.settings.operations import *  # noqa: F403
from protection.settings.security import *  # noqa: F403
from protection.settings.services import *  # noqa: F403
from protection.settings.takedowns import *  # noqa: F403
