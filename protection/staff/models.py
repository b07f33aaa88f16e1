import uuid

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from protection.staff.roles import Role


class Staff(AbstractBaseUser):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    username = models.CharField(max_length=150, unique=True)
    email = models.EmailField(blank=True)
    roles = models.JSONField(default=list)
    is_active = models.BooleanField(default=True)
    # Raising it ends every session of the account for good, even if the account is enabled again.
    session_epoch = models.PositiveIntegerField(default=0)

    USERNAME_FIELD = "username"
    objects = BaseUserManager()

    def has_role(self, *roles: Role) -> bool:
        """A supervisor may do all that a caseworker may."""
        held = {*self.roles, Role.CASEWORKER} if Role.SUPERVISOR in self.roles else set(self.roles)
        return self.is_active and any(role in held for role in roles)

    @classmethod
    def with_role(cls, role: Role) -> list["Staff"]:
        return [
            staff for staff in cls.objects.filter(is_active=True).order_by("username") if staff.has_role(role)
        ]

    @property
    def role_labels(self) -> list[str]:
        return [str(role.label) for role in Role if role in self.roles]

    def get_session_auth_hash(self) -> str:
        state = f"{self.session_epoch}:{self.password}"
        return salted_hmac("protection.session", state, algorithm="sha256").hexdigest()


class Token(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    staff = models.ForeignKey(Staff, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    used_on = models.DateField(null=True)


class Invitation(models.Model):
    """A one-time link that sets a password. With no account, it creates the first admin."""

    staff = models.OneToOneField(Staff, models.CASCADE, null=True, related_name="invitation")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class Promotion(models.Model):
    """Tells one supervisor that somebody gained access to cases, until they say they have seen it."""

    class Cause(models.TextChoices):
        # Each value is also the kind of mail alert.
        SUPERVISOR = "new_supervisor"
        # An admin made a new sign-in link for an account that sees cases.
        RESET = "sign_in_reset"
        ON_DUTY = "on_duty"

    reader = models.ForeignKey(Staff, models.CASCADE, related_name="unread_promotions")
    subject = models.ForeignKey(Staff, models.CASCADE, related_name="+")
    cause = models.CharField(max_length=16, choices=Cause)
    at = models.DateTimeField(default=timezone.now)
