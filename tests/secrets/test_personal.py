import pytest

from vaultmind.secrets import Scanner
from vaultmind.secrets.personal import without_personal_details


@pytest.fixture(autouse=True)
def _anas_machine(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ana")


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("Ask <ana.b+x@mail.corp.co.uk>.", "Ask <[REDACTED:email]>."),
        ("mailto:josé@corp.io, b@corp.org.", "mailto:[REDACTED:email], [REDACTED:email]."),
        ("请联系ana@corp.io谢谢", "请联系[REDACTED:email]谢谢"),
        (r"one\nana@corp.io", r"one\n[REDACTED:email]"),
        ("ssh-keygen -t ed25519 -C ana@corp.io", "ssh-keygen -t ed25519 -C [REDACTED:email]"),
        ("Set up ssh and write to ana@corp.io", "Set up ssh and write to [REDACTED:email]"),
        ("ssh -t bo@db.corp.io mail ana@corp.io", "ssh -t bo@db.corp.io mail [REDACTED:email]"),
        ("ana@notexample.com, ana@prod.io", "[REDACTED:email], [REDACTED:email]"),
        ("see /home/ana/src/a.py and /Users/ana.", "see ~/src/a.py and ~."),
        (r"C:\Users\ana\src and C:\\Users\\ana\\src", r"~\src and ~\\src"),
        ("file:///home/ana/a /mnt/c/Users/ana/a PATH=/bin:/home/ana/bin", "file://~/a ~/a PATH=/bin:~/bin"),
        ("位于/home/ana目录", "位于~目录"),
    ],
)
def test_personal_details_are_replaced(text, scrubbed):
    assert Scanner().scrub(text) == scrubbed


@pytest.mark.parametrize(
    "text",
    [
        "git@github.com:team/repo.git, ssh://bo@corp.io/repo and scp a bo@corp.io:/srv",
        "ssh -p 2222 -i ~/.ssh/id -o 'ConnectTimeout 5' -A bo@db.corp.io uptime",
        "ssh -J bo@gate.corp.io bo@db.corp.io; ssh-copy-id bo@corp.io; sftp -P 22 bo@corp.io; SSH into bo@corp.io",
        "ssh \\\n  -v \\\n  bo@db.corp.io",
        "bo@db.corp.io: Permission denied (publickey). DEPLOY_HOST=bo@db.corp.io",
        "Deploy to ubuntu@api.corp.io, then to bo@staging.corp.io and bo@nas.local",
        "Log in as test@example.com or ana@shop.test. Mail comes from noreply@corp.io.",
        "pkg@1.2.3 @scope/pkg@latest actions/checkout@v4 pkg@1.0.0-rc.one icon@2x.png getty@tty1.service",
        "@pytest.mark.slow\n+@app.route\nx = a@b.transpose()",
        "Redirect to /home/dashboard, GET /Users/123, and import @/home/components/Hero or @/home/ana",
        "src/home/ana https://example.com/home/ana /home/$USER/a /home/deploy/.ssh /home/anabel /home/ana.b/a",
    ],
)
def test_lookalikes_of_personal_details_are_left(text):
    assert Scanner().scrub(text) == text


@pytest.mark.parametrize(
    ("cwd", "text", "scrubbed"),
    [
        ("/Users/bo.lee/shop", "/Users/bo.lee/.zshrc /home/ana/a /Users/cy/a", "~/.zshrc ~/a /Users/cy/a"),
        (r"C:\Users\Bo Lee\shop", r"C:\Users\Bo Lee\a /mnt/c/Users/Bo Lee/a", r"~\a ~/a"),
        ("/home/node/app", "/home/node/.cache", "/home/node/.cache"),
        ("/srv/shop", "/srv/shop /home/shop", "/srv/shop /home/shop"),
    ],
)
def test_a_sessions_folder_tells_its_home(cwd, text, scrubbed):
    assert Scanner().for_session(cwd).scrub(text) == scrubbed


@pytest.mark.parametrize(("home", "scrubbed"), [("/net/staff/bo/", "~/a"), ("/net", None), ("/", None), ("", None)])
def test_a_home_in_an_unusual_place_is_replaced_if_it_names_someone(monkeypatch, home, scrubbed):
    monkeypatch.setenv("HOME", home)
    assert Scanner().scrub("/net/staff/bo/a") == (scrubbed or "/net/staff/bo/a")


def test_a_row_of_addresses_goes_in_one_pass():
    assert without_personal_details("a@corp.io:" * 3, ()) == "[REDACTED:email]:" * 3
