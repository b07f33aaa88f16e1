import uuid

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models

from protection.staff.roles import Role


class Staff(AbstractBaseUser):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    username = models.CharField(max_length=150, unique=True)
    email = models.EmailField(blank=True)
    roles = models.JSONField(default=list)
    is_active = models.BooleanField(default=True)

    USERNAME_FIELD = "username"
    objects: "BaseUserManager[Staff]" = BaseUserManager()

    def has_role(self, *roles: Role) -> bool:
        """A supervisor may do all that a caseworker may."""
        held = {*self.roles, Role.CASEWORKER} if Role.SUPERVISOR in self.roles else set(self.roles)
        return self.is_active and any(role in held for role in roles)


class Token(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    staff = models.ForeignKey(Staff, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
