"""Sets up staff and three clients in a running installation, and prints how to act as them.

Run it as `python -m tests.production.stage` with that installation's settings.
"""

import json

import django

STAFF = 20


def stage():
    from django.conf import settings

    from cases.casework import lifecycle
    from cases.identity import identity_check, photos
    from cases.models.case import CheckMethod
    from matching.models import Search
    from matching.search import calibrations
    from protection.audit.chain import Actor
    from protection.devtools.demo import drawn_people, setup
    from protection.staff import tokens
    from protection.staff.administration import accounts
    from protection.staff.roles import Role
    from tests.production.pictures import CLIENTS
    from tests.services import wait_for
    from tests.staff import portal_as

    admin, checker, supervisor = (
        accounts.create(role, [role], actor=Actor.SYSTEM)
        for role in (Role.ADMIN, Role.CASEWORKER, Role.SUPERVISOR)
    )
    wait_for(lambda: Search.current().model_id, "a worker to load the models")
    calibrations.adopt(drawn_people.DRAWN_CALIBRATION.read_bytes(), actor=admin)
    cases = []
    for person in CLIENTS:
        case = lifecycle.register(f"Client {person}", adult=True, consents=setup.CONSENTS, actor=checker)
        for take in range(3):
            photos.add(case, drawn_people.portrait(person, take), actor=checker)
        identity_check.verify(case, CheckMethod.IN_PERSON, actor=checker)
        cases.append(case)
    wait_for(lambda: not any(photos.awaiting_check(case).exists() for case in cases), "the photo checks")
    for case in cases:
        identity_check.approve(case, actor=supervisor)

    def signed_in(member):
        cookie = portal_as(member).cookies[settings.SESSION_COOKIE_NAME].value
        return {"token": tokens.issue(member, actor=Actor.SYSTEM), "session": cookie}

    roles = [Role.REVIEWER, Role.SUPERVISOR] * (STAFF // 2)
    staff = [
        accounts.create(f"staff-{number}", [role], actor=Actor.SYSTEM) for number, role in enumerate(roles)
    ]
    return {
        "cases": [str(case.pk) for case in cases],
        "supervisor": signed_in(supervisor),
        "staff": list(map(signed_in, staff)),
    }


if __name__ == "__main__":
    django.setup()
    print(json.dumps(stage()))
