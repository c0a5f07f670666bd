"""Accounts for the console, and reading its pages."""

from django.contrib.auth.models import Group, Permission, User
from django.contrib.messages import get_messages
from django.test import Client

PASSWORD = "a long enough password"


def account(name, role=None, permissions=()):
    user = User.objects.create_user(name, password=PASSWORD, is_staff=True)
    if role:
        user.groups.add(Group.objects.get(name=role))
    user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    return user


def logged_in(name, role=None, permissions=()):
    client = Client()
    client.force_login(account(name, role, permissions))
    return client


def read(client, path):
    response = client.get(path)
    assert response.status_code == 200, path
    return response.text


def told(response):
    """The last thing that the operator was told after a POST."""
    assert response.status_code == 302
    return str(list(get_messages(response.wsgi_request))[-1])
