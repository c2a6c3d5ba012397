"""Secrets that something other than an assignment ties to a name, as pastes, commands and their output hold them.

In a shape, `§` stands for the secret. Shapes are parted by a line with `~~` alone, and `⇥` is a tab.
"""


def shapes(text):
    return [shape.replace("⇥", "\t") for shape in text.strip("\n").split("\n~~\n")]


PASSWORDS = {
    "prompt": shapes(r"""
Enter password for user ann: §
~~
[sudo] password for ann: §
~~
Password for 'https://ann@git.corp.io': §
~~
Enter passphrase (empty for no passphrase): §
Your identification has been saved
~~
Enter passphrase for key '/root/.ssh/id_ed25519': §
~~
Password (again): §
~~
✔ Database password … §
~~
? Enter the admin password › §
~~
? What is the master password? §
~~
password> §
~~
Password [none]:§
~~
var.db_password
  The password of the database

  Enter a value: §
~~
127.0.0.1:6379> AUTH §
OK
~~
AUTH default §
~~
ACL SETUSER app on >§ ~* +@all
~~
log in as admin / §
~~
echo -n '§' | docker secret create db -
"""),
    "table": shapes(r"""
User name,Password,Console sign-in URL
ann,§,https://example.com/console
~~
"name","url","username","password"
"Shop, staging","https://example.com","ann","§"
~~
id;login;passwort
1;ann;§
~~
user⇥password⇥role
ann⇥§⇥admin
~~
 id | username | password
----+----------+---------
  1 | ann      | §
(1 row)
~~
id|name|password
1|ann|§
~~
NAME      ROLE      PASSWORD
ann       admin     §
~~
NAME      TEAM      PASSWORD                     ROLE
ann                 §                    admin
~~
UserName Password
-------- --------
ann      §
~~
user:password
ann:§
~~
User | Password
--- | ---
ann | `§`
~~
     1→email,password
     2→ann@example.com,§
~~
     1⇥email,password
     2⇥ann@example.com,§
~~
seed/users.csv:1:email,password
seed/users.csv:2:ann@example.com,§
~~
-[ RECORD 1 ]----
name     | ann
password | §
~~
│ DB_PASSWORD │ § │
~~
Name         Scope   Value
DB_HOST      prod    db
DB_PASSWORD  prod    §
~~
setting,value
smtp_password,§
~~
[["user", "password"], ["ann", "§"]]
~~
{"columns": ["id", "password"], "rows": [[1, "§"]]}
~~
<tr><th>User</th><th>Password</th></tr>
<tr><td>ann</td><td><code>§</code></td></tr>
~~
<tr><td>Password</td><td>§</td></tr>
"""),
    "sibling": shapes(r"""
"Name": "/prod/db/password",
"Type": "SecureString",
"Value": "§",
~~
{"value": "§", "key": "DB_PASSWORD"}
~~
- value: §
  name: DB_PASSWORD
~~
variable "db_password" {
  type      = string
  sensitive = true
  default   = "§"
}
~~
"db_password": {
  "sensitive": true,
  "type": "string",
  "value": "§"
}
~~
DBPassword:
  Type: String
  NoEcho: true
  Default: §
~~
ParameterKey=DBPassword,ParameterValue=§ ParameterKey=Size,ParameterValue=3
~~
{"ParameterKey": "MasterUserPassword", "ParameterValue": "§"}
~~
<key>Password</key>
<string>§</string>
~~
<property>
  <name>javax.jdo.option.ConnectionPassword</name>
  <value>§</value>
</property>
~~
<entry key="mail.password">§</entry>
~~
<password>
  §
</password>
~~
<password><![CDATA[§]]></password>
~~
<input value="§" type="password">
~~
<input type="password" class="wide" value="§">
~~
aws ssm put-parameter --name /prod/db/password --type SecureString --value '§'
~~
az keyvault secret set --vault-name shop --name db-password --value §
~~
parser.add_argument("--password", help="for the database", default="§")
~~
db_password: str = Field(default="§")
~~
{&quot;password&quot;:&quot;§&quot;}
"""),
    "argument": shapes(r"""
await page.fill('#password', '§')
~~
await page.getByLabel('Password').fill('§');
~~
await page.getByRole('textbox', { name: 'Password' }).fill('§');
~~
cy.get('input[name="password"]').clear().type('§')
~~
driver.find_element(By.ID, "password").send_keys("§")
~~
await user.type(screen.getByLabelText(/password/i), '§')
~~
fill_in 'Password', with: '§'
~~
passwordField.sendKeys("§");
~~
document.querySelector('#password').value = '§'
~~
props.put("password", "§");
~~
dotnet user-secrets set "Db:Password" "§"
~~
new NetworkCredential("ann", "§")
~~
requests.get(url, auth=HTTPBasicAuth(user, '§'))
~~
mysqli_connect("db1.internal", "app", "§", "shop");
~~
await signInWithEmailAndPassword(auth, "ann@example.com", "§")
~~
smtp.PlainAuth("", from, "§", host)
~~
await bcrypt.hash('§', 10)
~~
bcrypt.GenerateFromPassword([]byte("§"), 10)
~~
jwt.sign({ id: user.id }, '§')
~~
keyring.set_password("shop", "ann", "§")
~~
User.objects.create_superuser("ann", "ann@example.com", "§")
"""),
    "SQL": shapes(r"""
INSERT INTO users (name, password) VALUES ('ann', '§');
~~
insert into `users` (`id`, `made`, `passwd`, `bio`)
values
  (1, now(), NULL, 'a, b'),
  (2, now(), '§', 'it''s (new)');
~~
INSERT INTO [Users] ([Name], [Password]) VALUES (N'ann', N'§')
~~
INSERT INTO users (email, password) VALUES ('ann@example.com', crypt('§', gen_salt('bf')));
~~
psql -c "INSERT INTO users(name,password) VALUES('ann','§')"
~~
COPY public.users (id, name, password) FROM stdin;
1⇥ann⇥§
\.
~~
INSERT INTO settings (key, value) VALUES ('smtp_password', '§');
~~
UPDATE users SET password = MD5('§') WHERE id = 1;
"""),
}

KEYS = {
    "prompt": shapes(r"""
AWS Secret Access Key [None]: §
Default region name [None]: eu-west-1
~~
AWS Secret Access Key [****************abcd]: §
~~
Token (will be hidden): §
~~
? Paste your authentication token here: §
~~
Enter your API key and press Enter: §
"""),
    "table": shapes(r"""
Access key ID,Secret access key
none,§
~~
service⇥api_key⇥owner
maps⇥§⇥ann
~~
INSERT INTO clients (client_id, client_secret) VALUES ('web', '§');
"""),
    "sibling": shapes(r"""
{"name": "X-Api-Key", "value": "§"}
~~
{"key": "token", "type": "string", "value": "§"}
~~
<meta-data android:name="com.shop.API_KEY" android:value="§" />
~~
<string name="maps_api_key" translatable="false">§</string>
"""),
    "argument": shapes(r"""
req.Header.Set("X-Api-Key", "§")
~~
localStorage.setItem('access_token', '§')
~~
crypto.createHmac('sha256', '§')
"""),
    "cookie": shapes(r"""
curl -b 'sid=§' https://example.com
~~
curl https://example.com -b "theme=dark; _shop=§"
~~
curl --cookie "remember=§" https://example.com
~~
#HttpOnly_example.com⇥FALSE⇥/⇥TRUE⇥1893456000⇥_shop⇥§
~~
requests.get(url, cookies={"theme": "dark", "shop": "§"})
~~
document.cookie = "shop=§; path=/"
~~
req.setHeader('Cookie', 'shop=§')
~~
{"name": "connect.sid", "value": "§", "domain": "example.com"}
~~
Name⇥Value⇥Domain
laravel_session⇥§⇥example.com
~~
client.cookies.set("session", "§")
~~
https://example.com/cart;jsessionid=§
~~
PHPSESSID=§
~~
my session cookie is §
"""),
}

# No rule knows this syntax, so only a value that could be nothing else is found.
NEARBY = shapes(r"""
$ kubectl get secret db -o jsonpath='{.data.password}' | base64 -d
§
~~
expect "Password:"
send "§\r"
~~
{"selector": "#password", "text": "§"}
~~
Content-Disposition: form-data; name="password"

§
~~
When I fill in "Password" with "§"
~~
SET PASSWORD FOR 'app'@'%' = '§';
~~
{"Name": "/prod/db/main", "Type": "SecureString", "Value": "§"}
~~
echo -n '§' | base64  # the database's password
""")

PHRASES = shapes(r"""
SMTP_PASS=§
SMTP_PORT=587
~~
export BORG_PASSPHRASE='§'
~~
passphrase: §
cipher: aes
~~
password = §
~~
{"password": "§"}
~~
The wifi password is §.
~~
my passphrase is "§", keep it safe
~~
App password: §
~~
psk="§"
~~
gpg --batch --passphrase '§' -d backup.gpg
~~
ssh-keygen -t ed25519 -N '§' -f id
~~
Enter passphrase for backup: §
~~
user,password
ann,§
~~
await page.fill('#password', '§')
""")

HARMLESS = shapes(r"""
{"email": "E-Mail", "password": "Passwort", "newPassword": "Nouveau mot de passe", "oldPassword": "Contraseña"}
~~
Enter password for user ann:
Sorry, try again.
~~
AWS Secret Access Key [****************abcd]:
Default region name [us-east-1]: eu-west-1
~~
user,password,address1,address2
ann,,Flat12,London
~~
Password     string
OAuth2Config Config
~~
 Column   | Type         | Collation
----------+--------------+----------
 password | varchar(255) | utf8mb4_0900_ai_ci
~~
NAME          TYPE     DATA   AGE
db-password   Opaque   1      3d4h
~~
- name: DB_PASSWORD
  valueFrom:
    secretKeyRef: db
- name: BUILD
  value: Build2024x
~~
- name: BUILD
  value: Build2024x
- name: DB_PASSWORD
~~
variable "db_password" {
  type = string
}
variable "size" {
  default = "Standard_D2s#3"
}
~~
fields = ["username", "password", "address1"]
~~
await page.fill('#password', process.env.PASSWORD)
~~
INSERT INTO users (name, password) VALUES ($1, $2), (?, ?), (:name, :password), ('Ann1990', NULL);
~~
socket.connect("tcp", "db1.internal:5432")
~~
The password is sent over secure channels.
~~
The password is hashed twice using bcrypt.
~~
password: must contain mixed case letters
~~
{"password": "Minimum eight characters long"}
~~
DB_PASSWORD=postgres npm run dev
~~
git checkout -b fix=login-redirect-after-logout
~~
python3 -c "
try: run()
except: pass
" 2>/dev/null
~~
http://localhost/sessions?session=editor%3A0b9c6f0e-52f1-4c2e-9a57-3d1f8e7a6b40
~~
__all__ = [
    "FileOAuthStore",
    "InMemoryOAuthStore",
]
~~
env key: name
~~
claude --session=0b9c6f0e-52f1-4c2e-9a57-3d1f8e7a6b40
""")
