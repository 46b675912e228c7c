import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memvouch.model.secrets import Address, new_secret
from memvouch.text.credentials import MASK, mask_credentials

# Made-up secrets, joined here so that no scanner takes this file for a leak.
RANDOM = "q7Zk2Lm9Xw4Rt8Vb1Nc6Hy3Jd5Fg0PsAe2Ui"
PEM = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{RANDOM}\n{RANDOM}\nab==\n-----END RSA PRIVATE KEY-----"
JWT = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjMifQ." + RANDOM
SEED = "legal winner thank year wave sausage worth useful legal winner thank yellow"

SECRETS = [
    ("The key is {}.", "sk-" + "proj-" + RANDOM),
    ("token {} works", "ghp" + "_" + RANDOM),
    ("connect with {}", "mvk" + "_" + "3f9a61c07e" * 2 + "_" + "b84d20e7a5c1" * 4 + "_ZGVmYXVsdA"),
    ("id {}", "AKIA" + "Q7ZK2LM9XW4RT8VB"),
    ("slack: {}", "xoxb" + "-1234567890-" + RANDOM),
    ("stripe ({})", "sk" + "_live_" + RANDOM),
    ("https://api.telegram.org/bot{}/getMe", "123456789" + ":AA" + RANDOM[:33]),
    ("Key:\n{}\nThanks.", PEM),
    ("Cut short: {} and so on", "-----BEGIN " + f"PRIVATE KEY-----\n{RANDOM}"),
    ("cookie={}; path=/", JWT),
    ("Authorization: Bearer {}", RANDOM),
    ("Authorization: Basic {}", "dXNlcjpodW50ZXIyMg=="),
    ("postgresql://app:{}@db.internal:5432/app", "s3cr@t"),
    ("redis://:{}@cache", "hunter"),
    ("Staging: `qa@shop.test` / `{}` only", "Harbour77!"),
    ("**Login:** admin / {}", "tulip2024"),
    ("curl -u ana:{} https://example.com", "hunter2"),
    ("mysql -u root -p{} shop", "hunter22"),
    ("deploy --password {} --yes", "hunter22"),
    ("DB_PASSWORD={}", "swordfish"),
    ("DB_PASSWORD={}", "admin"),
    ("https://example.com/?password={}&next=home", "hunter2"),
    ("?password=$OLD&new_password={}", "hunter22"),
    ("key {}", "sb_" + "secret_" + RANDOM),
    ('{{"password": "{}", "user": "ana"}}', "correct horse battery"),
    ("password: {}", "swordfish"),
    ("export AWS_SECRET_ACCESS_KEY={}", RANDOM + "/a+b"),
    ("api_key = '{}'", "9f86d081884c7d659a2feaa0c55ad015"),
    ("My API key is {}, keep it safe", RANDOM),
    ("My password is {}.", "hunter2"),
    ("my password is {}", "Tr0ub4dor&3!"),
    ("my password is {}", "sunflower"),
    ("my password is {}", "correct-horse-battery-staple"),
    ("My password is {} if you need it", "sunflower"),
    ("The password for the staging box is {} until Monday", "Winter2026"),
    ("I changed my password to {}", "Blue$ky9"),
    ("Mi contraseña es {}", "gato1234"),
    ("Mein Passwort lautet {}", "Sommer!23"),
    ("Mon mot de passe est {}", "soleil99"),
    ("Mot de passe : {}", "soleil99"),
    ("My wagwoord is {}", "bokke2019"),
    ("My PIN is {}.", "4821"),
    ("Meine PIN lautet {}", "482193"),
    ("cvv {}", "123"),
    ("Card {}, expires 04/29", "4111 1111 1111 1111"),
    ("Card {} 04/29", "5555-5555-5555-4444"),
    ("I paid {} at the hotel", "4111111111111111"),
    ("Meine Kreditkarte: {}", "6759 6498 2643 8453 003"),
    ("My passphrase is {}. I live in York.", "correct horse battery staple"),
    ("my passphrase is {} and I moved to York", "purple monkey dishwasher lamp"),
    ("The passphrase for the vault is {}, keep it safe", "the owl flies at midnight"),
    ("passphrase: {}\nuser: ana", "tired walrus eating mango"),
    ("My password is {} if you need it", "blue river stone window"),
    ("My wifi password is {}.", "green giraffe"),
    ("Mi frase de contraseña es {}, gracias", "caballo correcto batería grapa"),
    ("Meine Passphrase lautet {} und ich wohne in Bonn", "Pferd Batterie Klammer Wiese"),
    ("Ma phrase de passe est {}.", "cheval agrafe pile soleil"),
    ("My wagwoord is {}.", "perd battery kram venster"),
    ("My seed phrase is {}. Is it safe?", SEED),
    ("here: {} - got it?", SEED),
    ("is {} ok?", f"{SEED} {SEED}"),
    ("Words:\n1. {}", "\n2. ".join(SEED.split())),
    ("Recovery phrase: {}.", SEED.replace(" ", ", ").replace("legal", "zebra")),
    (
        "Mi frase semilla es {}.",
        "ábaco abdomen abeja abierto abogado abono aborto abrazo abrir abuelo abuso acabar",
    ),
    ("Meine Seed-Phrase: {}.", "Apfel Birne Tisch Stuhl Wolke Regen Hund Katze Berg Fluss Haus Baum"),
    ("Mine is {}, born in Ohio", "536-22-8714"),
    ("My SSN is {} and I am 40", "536228714"),
    ("social security number: {}", "536 22 8714"),
    ("Mon numéro de sécurité sociale est {}.", "1 84 12 76 451 089 46"),
    ("Meine Sozialversicherungsnummer ist {}", "65 170839 J 003"),
    ("Mi número de la seguridad social es {}", "28/12345678/40"),
    ("Send it to {} when you can", "DE89 3704 0044 0532 0130 00"),
    ("Use {} from now", "BE68 5390 0754 7034"),
    ("iban={}&x=1", "gb82west12345698765432"),
    ("My IBAN is {} then", "DE89 3704 0044 0532 0130 01"),
    ("amex {}", "378282246310005"),
    ("MAILER_KEY={}", RANDOM[:32]),
    ("WEBSITE_ADMIN_KEY={}", RANDOM[:32]),
    ("MY_PROJECT_MAILER_KEY={}", RANDOM[:32]),
    ("AZURE_STORAGE_KEY={}", RANDOM[:32] + "=="),
    ("COSMOS_PRIMARY_KEY={}", RANDOM[:32] + "=="),
    ('export OPEN_WEATHER_KEY="{}"', RANDOM[:24]),
    ("token {}", "ghp" + "_" + RANDOM[:9] + "\u200b" + RANDOM[9:]),
    ("my pass\u00adword is {}", "hun\u2060ter2"),
    ("card {}", "４１１１\u00a0１１１１\u00a0１１１１\u00a0１１１１"),
]


@pytest.mark.parametrize(("frame", "secret"), SECRETS)
def test_a_secret_is_masked_and_the_rest_is_kept(frame, secret):
    assert mask_credentials(frame.format(secret)) == frame.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8.",
        "Request 123e4567-e89b-12d3-a456-426614174000 failed",
        "Order 4111111111111111 has shipped",
        "Reach her at ana@shop.test / +4420794600",
        "Write to ana@shop.test / ana2@shop.test",
        "Login: email / OAuth2",
        "Parcel 4111 1111 1111 1112",
        "Call +27 82 555 0199 or 4155550132",
        "The export stopped at next_page_token=Zm9saW8tMjIwNy1wYWdlLTE0",
        '{"nextPageToken": "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA", "NextToken": "AAMA2x9Kq7Lm4Zt8"}',
        "Order 536-22-8714 and order 112-4455667-1234567 are late; call 415-555-0132",
        "Tracking number 9400 1118 9922 3197 4284 90, or 1Z999AA10123456784, or RR123456785GB",
        "My card was charged for order 4111111111111111",
        "Ask the social security office, phone 800 772 1213",
        "My passphrase is stored in the vault.",
        "My passphrase is too long to remember, and the passphrase is not working.",
        "The passphrase is the same as before. A passphrase is a string of words.",
        "The password is twelve characters long. The password is causing login errors.",
        "Mein Passwort ist seit gestern ungültig. Mi contraseña es muy larga.",
        "Buy apple, banana, bean, butter, cheese, chicken, coffee, corn, egg, garlic, lemon, milk, onion",
        "Never share your seed phrase with anyone because they could then take all your coins from the wallet",
        "word " * 30,
        "I forgot my password and the reset link expired.",
        "My password is not working.",
        "My password is wrong.",
        "The password is expired",
        "The password was changed on 2026-05-03.",
        "The password is stored in 1Password.",
        "Password: see Bitwarden shared vault",
        "The password is whatever Terraform generates",
        "The password is optional unless SSO fails",
        "MySQL password is managed via Docker secrets",
        "The admin password is auto-generated during first boot setup",
        "DB password: injected using Vault agent sidecar",
        "The passphrase is read via systemd credential files",
        "The password is bcrypt hashed server side before storage",
        "The root password is rotated automatically every ninety days",
        "Password must be 12 characters. The password is case-sensitive.",
        "Password reset 2026-05-03",
        "Send the password to ana@example.com",
        "Mein Passwort ist abgelaufen.",
        "Mi contraseña es incorrecta",
        "Mon mot de passe est expiré.",
        "La clave es practicar.",
        "password=$DB_PASSWORD",
        "password: ${{ secrets.DB }}",
        "password = os.environ['DB_PASSWORD']",
        "connect(user=user, password=password)",
        "def login(user: str, password: str) -> None:",
        "password: <your password>",
        "API_KEY=your-api-key-here",
        "OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "Authorization: Bearer $TOKEN",
        "postgresql://app:${PASSWORD}@db/app",
        "postgresql://user:password@localhost/db",
        "http://localhost:8080/users/@ana",
        "max_tokens=4096, token_count: 123456789",
        "The secret is patience.",
        "The tokenizer is cl100k_base",
        "PWD=/home/ana/project2",
        f"CACHE_KEY={RANDOM[:32]} VAPID_PUBLIC_KEY={RANDOM[:32]} MAILER_KEY=$MAILER_KEY_FROM_VAULT_2",
        f"NEXT_PUBLIC_MAPS_KEY={RANDOM[:32]} CAPTCHA_SITE_KEY={RANDOM[:32]} LOCALSTORAGE_KEY={RANDOM[:32]}",
        "THEME_KEY = 'shop.settings.theme.v2' and LAYOUT_KEY=dashboard-layout-state-v2",
        "Pin numpy to 2024 releases; pin 13 drives the LED",
        "task-management-and-planning-2026-roadmap",
        "Uses sk-learn-compatible-estimators everywhere",
        "Keys start with -----BEGIN PRIVATE KEY----- and a newline.",
        "Boarding pass 12A, compass=north2",
        "",
    ],
)
def test_text_with_no_secret_is_unchanged(text):
    assert mask_credentials(text) == text


PIECES = [frame.format(secret) for frame, secret in SECRETS] + ["password", " is ", "=", '"', " ", "\n", MASK]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=6))
def test_masked_text_is_not_masked_again(pieces):
    masked = mask_credentials("".join(pieces))
    assert mask_credentials(masked) == masked


@pytest.mark.parametrize(("frame", "secret"), [("{} ", "4111111111111111"), ("&new_password={}", "hunter22")])
def test_each_of_many_secrets_in_a_row_is_masked(frame, secret):
    assert mask_credentials(frame.format(secret) * 100) == frame.format(MASK) * 100


def test_a_chain_of_secrets_that_uncover_each_other_is_masked_whole():
    link = "AIza" + RANDOM[:35]
    assert mask_credentials(f"keys {link * 3}") == f"keys {MASK * 3}"
    assert mask_credentials(f"keys {link * 50}") == MASK


@pytest.mark.parametrize("record", ["key", "tok"])
def test_the_secrets_that_memvouch_issues_are_masked(record):
    secret = new_secret(f"{record}_{'3f9a61c07e' * 2}", Address("default"))
    assert mask_credentials(f"use {secret} here") == f"use {MASK} here"


@pytest.mark.parametrize(
    "text",
    [
        "connect({ password: process.env.X});",
        "new Client({apiKey: process.env.API_KEY2});",
        "[{password: import.meta.env.S3_PASS!}]",
        "{password: DB_PASS}",
        "{password: null}",
        "password: config?.db?.password,",
        "password: $db->password",
        "password: Config::PASSWORD",
        r"private key: C:\Users\Ann2\.ssh\id_ed25519",
        r'{"password": "C:\\Users\\ann\\pw.txt"}',
        r"secret = \\server01\Share\key2.pem",
        r"api_key: %APPDATA%\App2\key.json",
        r"token: .\secrets\token2.txt",
        "private key: /Users/Ann2/Keys/key.pem",
        "See [1Password CLI2](https://developer.1password.com/docs/cli) for more.",
        "[Reset password page](https://example.com/r2)",
        "[Password policy](./v2/policy.md) and [API key: setup](keys2.md)",
        "1Password is great.",
    ],
)
def test_code_paths_and_links_that_only_point_to_a_secret_are_kept(text):
    assert mask_credentials(text) == text


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("connect({{password: {}}});", "hunter2"),
        ("[my password {}](https://example.com)", "hunter22"),
        ("My 1Password password is {}", "hunter22"),
        ("1Password: {}", "vault2024"),
        ("password: {}", "p4ss}w0rd"),
        ("password: {}", "p4ss{w0rd}"),
        ("password: {}", "7x](Qz9"),
        ("password: {}", "my.pass123"),
        ("password: {}", r"ab\cd12\ef"),
        ("password: {}", r"k:\9#Lm!2"),
    ],
)
def test_a_secret_among_them_is_masked_and_nothing_around_it(around, secret):
    assert mask_credentials(around.format(secret)) == around.format(MASK)
