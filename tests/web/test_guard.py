import pytest

from vaultmind.web.routes import ROUTES

FACT = {"type": "fact", "text": "The port is 80."}


def test_every_route_needs_the_token(client):
    requests = [name.replace(" ", " /api").format(id="x").split() for name in [*ROUTES, "GET /events"]]
    for method, path in [*requests, ("GET", "/"), ("GET", "/api/unknown")]:
        assert client.ask(method, path, Authorization=None).status == 401, path


@pytest.mark.parametrize("query", ["token=", "token=wrong", "token=%C3%A9%FF", "token={token}x", "Token={token}"])
def test_a_wrong_token_is_refused(client, query):
    path = f"/api/nodes?{query.format(token=client.server.token)}"
    assert client.ask("GET", path, Authorization=None).status == 401


def test_the_token_serves_in_the_address_and_sets_no_cookie(client):
    answer = client.ask("GET", f"/?token={client.server.token}", Authorization=None)
    assert (answer.status, answer.body) == (200, "<title>The page</title>")
    assert "Set-Cookie" not in answer.headers


def test_each_launch_has_its_own_token(client, serve):
    assert serve().ask("GET", "/api/nodes", Authorization=f"Bearer {client.server.token}").status == 401


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("127.0.0.1:{port}", 200),
        ("localhost:{port}", 200),
        ("rebound.example:{port}", 403),
        ("127.0.0.1.example:{port}", 403),
        ("127.0.0.1:1", 403),
        ("127.0.0.1", 403),
    ],
)
def test_only_its_own_host_is_answered(client, host, status):
    assert client.ask("GET", "/api/nodes", Host=host.format(port=client.server.port)).status == status


@pytest.mark.parametrize("origin", ["https://other.example", "http://127.0.0.1:1", "null", "https://127.0.0.1:{port}"])
def test_another_origin_changes_nothing_even_with_the_token(client, origin):
    answer = client.ask("POST", "/api/nodes", FACT, Origin=origin.format(port=client.server.port))
    assert answer.status == 403
    assert "Access-Control-Allow-Origin" not in answer.headers
    assert client.get("/nodes")["nodes"] == []
    assert client.ask("POST", "/api/nodes", FACT, Origin=f"http://127.0.0.1:{client.server.port}").status == 200


@pytest.mark.parametrize("path", ["/", "/assets/page.js", "/api/nodes", "/api/unknown"])
@pytest.mark.parametrize("headers", [{}, {"Authorization": None}])
def test_every_answer_carries_the_strict_policy(client, path, headers):
    answer = client.ask("GET", path, **headers)
    policy = dict(rule.split(" ", 1) for rule in answer.headers["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
    assert {policy[name] for name in policy if name.endswith("-src")} == {"'none'", "'self'"}
    assert (answer.headers["Referrer-Policy"], answer.headers["Cache-Control"]) == ("no-referrer", "no-store")


@pytest.mark.parametrize("path", ["/assets/../index.html", "/assets/%2e%2e/%2e%2e/.gitconfig", "/assets/../api/nodes"])
def test_the_open_assets_lead_nowhere_else(client, path):
    assert client.ask("GET", "/assets/page.js", Authorization=None).status == 200
    assert client.ask("GET", path, Authorization=None).status == 404
