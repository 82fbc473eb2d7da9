"""URLs of the sign-in, member and token pages."""

from django.contrib.auth.views import LogoutView
from django.urls import path

from accounts.links import invitations, password_resets
from console.people import joining, members, sign_in, tokens

in_namespace = [
    path("agents/", tokens.listing, name="agents"),
    path("agents/tokens/<int:pk>/", tokens.change_scope, name="token"),
    path("agents/tokens/<int:pk>/revoke/", tokens.revoke, name="revoke-token"),
    path("members/", members.listing, name="members"),
    path("members/<int:pk>/", members.detail, name="member"),
    path("members/<int:pk>/role/", members.change_role, name="member-role"),
    path("members/<int:pk>/remove/", members.remove, name="remove-member"),
    path(
        "invitations/<int:pk>/revoke/",
        members.revoke_link,
        {"service": invitations},
        name="revoke-invitation",
    ),
    path(
        "resets/<int:pk>/revoke/",
        members.revoke_link,
        {"service": password_resets},
        name="revoke-reset",
    ),
    path("account/", sign_in.account, name="account"),
]
at_root = [
    path("sign-in/", sign_in.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(next_page="console:sign-in"), name="sign-out"),
    path("join/<slug:secret>/", joining.join, name="join"),
    path("reset/<slug:secret>/", joining.reset, name="reset"),
]
