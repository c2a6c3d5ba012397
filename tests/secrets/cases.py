"""Secrets in their settings, and harmless text. In a setting, `§` stands for the secret."""

import string
import uuid

from tests.support import tokens
from tests.support.tokens import ALNUM, HEX, noise

UPPER = string.ascii_uppercase + string.digits
URL_SAFE = ALNUM + "-_"
BASE64 = ALNUM + "+/"


def an_uuid(seed):
    return str(uuid.UUID(noise(32, HEX, seed)))


def vendor_keys(seed):
    """Keys that must be found with nothing around them, by the name of the rule."""

    def key(prefix, length, alphabet=ALNUM):
        return prefix + noise(length, alphabet, seed)

    return [
        ("anthropic-key", tokens.anthropic_key(seed)),
        ("anthropic-key", key("sk-ant-oat01-", 95, URL_SAFE)),
        ("openai-key", key("sk-proj-", 58, URL_SAFE) + key("T3Blbk" + "FJ", 57)),
        ("api-key", key("sk-", 48)),
        ("api-key", key("sk-", 32, HEX)),
        ("api-key", key("sk_", 48, HEX)),
        ("openrouter-key", key("sk-or-v1-", 64, HEX)),
        ("langfuse-key", "sk-lf-" + an_uuid(seed)),
        ("hugging-face-token", key("hf_", 34, string.ascii_letters)),
        ("groq-key", key("gsk_", 52)),
        ("xai-key", key("xai-", 80)),
        ("perplexity-key", key("pplx-", 48)),
        ("replicate-token", key("r8_", 37)),
        ("cerebras-key", key("csk-", 48)),
        ("fireworks-key", key("fw_", 24)),
        ("together-key", key("tgp_v1_", 43, URL_SAFE)),
        ("nvidia-key", key("nvapi-", 64, URL_SAFE)),
        ("langsmith-key", key("lsv2_pt_", 32, HEX) + key("_", 10, HEX)),
        ("pinecone-key", key("pcsk_", 6) + key("_", 63)),
        ("tavily-key", key("tvly-dev-", 32)),
        ("firecrawl-key", key("fc-", 32, HEX)),
        ("github-token", tokens.github_token(seed)),
        ("github-token", key("github_pat_", 22) + key("_", 59)),
        ("gitlab-token", key("glpat-", 20, URL_SAFE)),
        ("atlassian-token", key("ATATT3", 180, URL_SAFE) + key("=", 8, UPPER)),
        ("npm-token", key("npm_", 36)),
        ("pypi-token", key("pypi-AgEIcHlwaS5vcmc", 150, URL_SAFE)),
        ("rubygems-key", key("rubygems_", 48, HEX)),
        ("nuget-key", key("oy2", 43, string.ascii_lowercase + string.digits)),
        ("crates-token", key("cio", 32)),
        ("docker-token", key("dckr_pat_", 27, URL_SAFE)),
        ("artifactory-token", key("AKCp", 69)),
        ("circleci-token", key("CCIPAT_", 22) + key("_", 40, HEX)),
        ("buildkite-token", key("bkua_", 40, HEX)),
        ("sonar-token", key("squ_", 40, HEX)),
        ("aws-access-key", tokens.aws_access_key(seed)),
        ("aws-session-token", key("IQoJb3JpZ2lu", 400, BASE64) + "=="),
        ("google-api-key", key("AIza", 35, URL_SAFE)),
        ("google-oauth-secret", key("GOCSPX-", 28, URL_SAFE)),
        ("google-oauth-token", key("ya29.", 150, URL_SAFE)),
        ("google-oauth-token", key("1//0", 90, URL_SAFE)),
        ("alibaba-access-key", key("LTAI", 20)),
        ("azure-client-secret", key("", 3) + key("8Q~", 34)),
        ("azure-key", key("", 52) + key("JQQJ99", 26)),
        ("digitalocean-token", key("dop_v1_", 64, HEX)),
        ("heroku-key", key("HRKU-", 60, URL_SAFE)),
        ("fly-token", key("fm2_", 200, BASE64)),
        ("vercel-token", key("vcp_", 56)),
        ("netlify-token", key("nfp_", 36)),
        ("render-key", key("rnd_", 28)),
        ("pulumi-token", key("pul-", 40, HEX)),
        ("tailscale-key", key("tskey-auth-", 12) + key("-", 33)),
        ("terraform-token", key("", 14) + key(".atlasv1.", 67)),
        ("hashicorp-vault-token", key("hvs.", 90, URL_SAFE)),
        ("doppler-token", key("dp.st.prod.", 43)),
        ("onepassword-token", key("ops_eyJ", 250)),
        ("age-key", key("AGE-SECRET-KEY-1", 58, UPPER)),
        ("supabase-key", key("sbp_", 40, HEX)),
        ("planetscale-token", key("pscale_pw_", 43, URL_SAFE)),
        ("neon-password", key("npg_", 12)),
        ("databricks-token", key("dapi", 32, HEX)),
        ("airtable-token", key("pat", 14) + key(".", 64, HEX)),
        ("stripe-key", key("sk_live_", 99)),
        ("webhook-secret", key("whsec_", 32)),
        ("square-token", key("sq0csp-", 43, URL_SAFE)),
        ("shopify-token", key("shpat_", 32, HEX)),
        ("slack-token", key("xoxb-", 12, string.digits) + key("-", 13, string.digits) + key("-", 24)),
        ("slack-token", key("xapp-1-A", 10, UPPER) + key("-", 13, string.digits) + key("-", 64, HEX)),
        ("discord-token", key("MT", 24) + key(".", 6) + key(".", 38, URL_SAFE)),
        ("telegram-token", key("", 10, string.digits) + key(":AA", 33, URL_SAFE)),
        ("sendgrid-key", key("SG.", 22, URL_SAFE) + key(".", 43, URL_SAFE)),
        ("mailgun-key", key("key-", 32, HEX)),
        ("mailchimp-key", key("", 32, HEX) + "-us21"),
        ("brevo-key", key("xkeysib-", 64, HEX) + key("-", 16)),
        ("resend-key", key("re_", 8) + key("_", 24)),
        ("twilio-key", key("SK", 32, HEX)),
        ("facebook-token", key("EAAG", 180)),
        ("notion-token", key("ntn_", 46)),
        ("linear-key", key("lin_api_", 40)),
        ("figma-token", key("figd_", 40, URL_SAFE)),
        ("postman-key", key("PMAK-", 24, HEX) + key("-", 34, HEX)),
        ("hubspot-token", "pat-na1-" + an_uuid(seed)),
        ("dropbox-token", key("sl.", 140, URL_SAFE)),
        ("sentry-token", key("sntryu_", 64, HEX)),
        ("grafana-token", key("glsa_", 32) + key("_", 8, HEX)),
        ("new-relic-key", key("NRAK-", 27, UPPER)),
        ("posthog-key", key("phx_", 43)),
        ("jwt", tokens.jwt(seed)),
        ("private-key", tokens.private_key(seed)),
    ]


PASSWORD_SETTINGS = r"""
DB_PASSWORD=§
export PGPASSWORD='§'
SMTP_PASS="§"
MYSQL_PWD=§ mysql
ENV ADMIN_PASSWORD §
password: §
  - POSTGRES_PASSWORD=§
{"user": "app", "password": "§"}
{\"password\":\"§\"}
spring.datasource.password=§
password = "§"
password: str = "§"
const dbPassword: string = '§';
pw := "§"
'password' => '§',
config["password"] = "§"
connect(host="db", passwd="§")
user.setPassword("§")
os.environ.get("DB_PASSWORD", "§")
process.env.DB_PASSWORD || '§'
${DB_PASSWORD:-§}
if password == "§":
<password>§</password>
<add key="DbPassword" value="§"/>
- name: DB_PASSWORD\n  value: "§"
client_secret: §
SECRET_KEY = '§'
Server=db;User Id=sa;Password=§;Encrypt=true
jdbc:postgresql://db/pay?user=app&password=§&ssl=true
postgres://app:§@db.example.com/pay
redis://:§@cache:6379/0
mongodb+srv://app:§@cluster0.example.net/?retryWrites=true
admin:§@10.0.0.5
app:§@tcp(db:3306)/pay
jdbc:oracle:thin:scott/§@db:1521
deploy --password §
deploy --db-password=§ --yes
curl -s -u admin:§ https://example.com
curl https://example.com --user "admin:§"
mysql -u root -p§ pay
sshpass -p '§' ssh host
unzip -P § backup.zip
zip -r -P '§' backup.zip data
docker login -u ci -p § registry.example.com
redis-cli -h cache -a § ping
openssl pkcs12 -passin pass:§
requirepass §
machine example.com login ci password §
CREATE USER app WITH PASSWORD '§';
CREATE USER app IDENTIFIED BY '§';
requests.get(url, auth=("admin", "§"))
smtp.login("ci", "§")
the admin password is §
The password is: > §
The password is: ```text § ```
password：§
The password is §.
The password for the staging database is `§`, I think
I changed the password to "§" yesterday
my passphrase was §
log in with password § please
**Password:** §
| password | § |
the credentials are admin / §
The wifi password's §
Use "§" as the password
§ is the admin password
htpasswd -b .htpasswd admin §
echo '§' | sudo -S ls
let password = String::from("§");
builder.password("§")
DriverManager.getConnection("jdbc:mysql://db/pay", "root", "§")
ConvertTo-SecureString "§" -AsPlainText
ldapsearch -D cn=admin -w §
gh secret set DB_PASSWORD --body §
db.internal:5432:orders:app_rw:§
*:*:*:postgres:§
pooler:6432:*:deploy:§
rabbitmqctl add_user svc §
smbclient //nas/share -U bob%§
lftp -u deploy,§ ftp.internal
sqlplus -S scott/§@orcl
http -a admin:§ :8000/api
7z a -p§ dump.7z dump
snmpwalk -v2c -c § switch
mc alias set prod https://s3.internal admin §
la contraseña es §
log in as user deploy, pass §
username: ops@example.com / pass §
| User | Password | Role | |---|---|---| | ops | § | admin |
数据库密码是§，请保密
""".strip().split("\n")

TOKEN_SETTINGS = r"""
MISTRAL_API_KEY=§
COHERE_KEY=§
API_KEY_STAGING=§
SECRET_KEY_BASE=§
aws_secret_access_key = §
"apiKey": "§"
token: §
access_token = '§'
_authToken=§
"auth": "§"
AccountKey=§;EndpointSuffix=core.windows.net
https://example.com/v1?api_key=§&q=1
https://example.com/v1?q=1&token=§
https://example.com/blob?sv=2024&sig=§
https://§@example.com/repo.git
https://hooks.slack.com/services/§
https://discord.com/api/webhooks/123456789012345678/§
curl -H 'Authorization: Bearer §' localhost
Authorization: Basic §
{"Authorization": "Token §"}
X-Api-Key: §
PRIVATE-TOKEN: §
Ocp-Apim-Subscription-Key: §
Cookie: theme=dark; sid=§; lang=en
Set-Cookie: session=§; HttpOnly
deploy --token §
deploy --api-key=§
ngrok config add-authtoken §
curl -u §: https://example.com
my API key is §
the key is §
use § as the API key
API key (prod): §
sessionid=§
Here is the access token: §
use the token § for now
The client secret is §.
""".strip().split("\n")


def passwords(seed):
    return [
        tokens.password(seed),
        "plum-Otter-" + noise(6, seed=seed),
        "Winter" + noise(4, string.digits, seed) + "!",
        "T" + noise(4, seed=seed) + "#9" + noise(5, seed=seed) + "$k",
    ]


def generated(seed):
    return [noise(40, seed=seed), noise(32, HEX, seed), noise(43, URL_SAFE, seed) + "A"]


def planted(seed):
    """Every setting with every secret that suits it."""
    return [
        *(("§", key) for _, key in vendor_keys(seed)),
        *((setting, secret) for setting in PASSWORD_SETTINGS for secret in passwords(seed)),
        *((setting, secret) for setting in TOKEN_SETTINGS for secret in generated(seed)),
        ("aws_secret_access_key = §", noise(40, BASE64, seed)),
        ("https://mainnet.infura.io/v3/§", noise(32, HEX, seed)),
        *(("datadog:\n  key: §", noise(length, HEX, seed)) for length in (32, 40, 64)),
        ("wandb login §", noise(40, HEX, seed)),
        ("Unseal Key 1: §", noise(44, BASE64, seed)),
        ("vault operator unseal §", noise(44, BASE64, seed)),
        ("Fernet(b'§')", noise(43, URL_SAFE, seed) + "="),
        ("HEROKU_API_KEY=§", an_uuid(seed)),
        ("DB_PASSWORD=§", "swordfish"),
        ("deploy --password=§", "swordfish"),
        ('api_key: "§"', passwords(seed)[2]),
        ('passphrase = "§"', "correct horse battery staple"),
        ("the passphrase is §", "correct-horse-battery-staple"),
        ("postgres://app:§@db/pay", "p@ss" + noise(8, seed=seed)),
        ("TOKEN=§", noise(900, BASE64, seed) + "=="),
    ]


_HARMLESS = r"""
password = os.environ["DB_PASSWORD"]
password = getpass.getpass()
password = b64decode(raw)
password = base64.b16encode(raw[8:])
connect(password=password, token=self.access_token)
password=args.password2
password: process.env.DB_PASSWORD,
const token = await getAccessTokenForUser(id)
api_key = settings.OPENAI_API_KEY
api_key: ${{ secrets.API_KEY }}
DB_PASSWORD=$DB_PASSWORD
DB_PASSWORD=${DB_PASSWORD:?}
DB_PASSWORD=$(cat /run/secrets/db)
DB_PASSWORD=
DB_PASSWORD=changeme
DB_PASSWORD=********
DB_PASSWORD_FILE=/run/secrets/db_password
ANTHROPIC_API_KEY=<your key here>
ANTHROPIC_API_KEY=sk-ant-...
ANTHROPIC_API_KEY=sk-ant-api03-your-key-goes-right-here
OPENAI_API_KEY=your_openai_api_key_here
GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
password: "{{ vault_db_password }}"
password: !vault |
"password": "string"
"password": "Password must be at least 8 characters"
label = {"password": "Forgot your password?"}
password: z.string().min(8),
password: Optional[str] = None
password VARCHAR(255) NOT NULL
<input type="password" name="password" autocomplete="current-password">
def check(token: str, secret: bytes | None = None) -> bool:
secretName: tls-cert-2024
secret: payments-db-credentials
token_url = "https://example.com/oauth2/v2/token"
max_tokens: 4096
tokenizer = "bert-base-multilingual-uncased"
eos_token = "<|end_of_text|>"
cache_key = "user:1234:profile:v2"
STORAGE_KEY = "myapp.settings.v2"
PWD=/srv/app
password: 'required|min:8'
password: Vec<u8>
private_key: ed25519.Ed25519PrivateKey
an array to pass to libgit2
it is identified by `context`
passphrase: Uint8Array
Set DB_PASSWORD: otherwise it fails
arn:aws:secretsmanager:us-east-1:123456789012:secret:db-AbCdEf
/etc/passwd:root:x:0:0
log in or login with Google/GitHub2
print(f"password={password!r}")
PASS: test_login_v2
--- PASS: TestParse2 (0.00s)
tests passed: 1234567
The password is required, and the token is refreshed hourly.
The password is bcrypt-hashed and the secret is base64-encoded.
The password is SHA-256 hashed; move the password to argon2id.
The password is 12+ characters, and the key is Ed25519.
The password is stored in AWS Secrets Manager.
The password is `null` when the user signs in with OAuth2.
Add a password reset-flow for v2.3.1, then pass --max-count=10.
Use the --username and --password options.
Authorization: Bearer $TOKEN
Authorization: Bearer YOUR_ACCESS_TOKEN_HERE
Bearer authentication/authorization is described below.
postgres://user:password@localhost:5432/db
postgres://postgres:postgres@localhost/db
postgres://app:${DB_PASSWORD}@db/pay
https://example.com:8443/users/@me
ssh://git@example.com:2222/team/repo.git
docker run -u 1000:1000 -p 8080:80 app
mysql -u root -p -P3306 pay
unzip -p Report2024.docx word/document.xml
unzip -p dist/Pay-1.2.0-py3-none-any.whl METADATA
gzip -p 8 dump.sql
Cookie: theme=dark; lang=en-GB
See task-runner-configuration-for-the-risk-assessment-service.md
sk-learn-pipeline-for-the-2024-churn-model
hf_hub_download_with_retries_and_backoff(repo)
if line.startswith("-----BEGIN RSA PRIVATE KEY-----"):
The server is at 203.0.113.7.
The user can pass utf8mb4 here, but users often pass latin9x.
previous_key: "session:3"
id: "rotate-the-api-token-3fa9c01b22de"
- "[[password-is-required-3fa9c01b22de]]"
decisions/password-is-required-3fa9c01b22de.md
[REDACTED:password] = something1, token: [REDACTED:github-token]
""".strip().split("\n")


def harmless(seed):
    return [
        *_HARMLESS,
        f'Revert "{noise(40, HEX, seed)}" before the release.',
        f'code_commit: "{noise(40, HEX, seed)}"',
        f'"integrity": "sha512-{noise(86, BASE64, seed)}=="',
        f"image: redis@sha256:{noise(64, HEX, seed)}",
        *(f'{name}: "{an_uuid(seed)}"' for name in ("key", "previous_key", "session", "idempotency_key")),
        f'key: "{an_uuid(seed)}:3"',
        f'key: "{noise(32, HEX, seed)}"\nordinal: "3"',
        f"cache key: {noise(40, HEX, seed)}",
        "hostname:5432:database:username:password (the format)",
        "2001:db8:5432:1:2:abcd12:4:5",
        "src/app.py:5432:14:error:E501",
        f'previous_key: "{noise(32, HEX, seed)}"',
        f'key: "glpat-tokens-are-rotated-by-ops-{noise(12, HEX, seed)}"',
        f"Rotate the token rotate-the-api-token-{noise(12, HEX, seed)}",
        f"Store the password store-the-password-in-s3-{noise(12, HEX, seed)}",
        f"signing key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{noise(43, BASE64, seed)}",
        f"Good signature with ED25519 key SHA256:{noise(43, BASE64, seed)}",
        f"public_key = {noise(43, BASE64, seed)}=",
        f"STRIPE_PUBLISHABLE_KEY=pk_live_{noise(24, seed=seed)}",
        f"-----BEGIN SSH SIGNATURE-----\nU1NIU0lH{noise(62, BASE64, seed)}\n"
        f"{noise(70, BASE64, seed)}\n-----END SSH SIGNATURE-----",
        f"data:image/png;base64,{noise(3000, BASE64, seed)}",
    ]
