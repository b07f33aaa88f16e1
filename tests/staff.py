"""Members of staff, and clients that are signed in as them."""

import uuid

import pytest
from django.test import Client
from rest_framework.test import APIClient

from protection.audit.chain import Actor
from protection.staff import tokens
from protection.staff.administration import accounts
from protection.staff.roles import Role
from protection.staff.signin import assurance

PASSWORD = "a long practice password"


def make_staff(*roles, name=None):
    name = name or f"{'-'.join(roles)}-{uuid.uuid4().hex[:4]}"
    return accounts.create(name, map(Role, roles), actor=Actor.SYSTEM, password=PASSWORD)


def portal_as(staff):
    """A test client that has just passed the whole sign-in."""
    client = Client()
    client.force_login(staff)
    session = client.session
    assurance.note_password(session)
    assurance.note_second_factor(session, staff)
    session.save()
    return client


def api_as(staff):
    """Send JSON with `format="json"`."""
    return APIClient(headers={"Authorization": f"Bearer {tokens.issue(staff, actor=Actor.SYSTEM)}"})


@pytest.fixture(autouse=True)
def _fresh_rate_limits(settings):
    prefix = {"KEY_PREFIX": uuid.uuid4().hex}
    settings.CACHES = {name: cache | prefix for name, cache in settings.CACHES.items()}


@pytest.fixture
def caseworker(db):
    return make_staff("caseworker")


@pytest.fixture
def supervisor(db):
    return make_staff("supervisor")


@pytest.fixture
def reviewer(db):
    return make_staff("reviewer")


@pytest.fixture
def auditor(db):
    return make_staff("auditor")


@pytest.fixture
def admin(db):
    return make_staff("admin")
