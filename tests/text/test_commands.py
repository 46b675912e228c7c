import pytest

from memvouch.text.commands import drops_a_check


@pytest.mark.parametrize(
    ("failed", "successful"),
    [
        ("npm test", "cd web && npm test"),
        ("npm test", "cd web; npm test"),
        ("npm test", "(cd web && npm run test)"),
        ("npm test", "npm test --workspace web"),
        ("npm test", "npm --prefix web test"),
        ("npm test", "pnpm --filter web test"),
        ("yarn test", "yarn workspace web test"),
        ("npm test", "npm ci && npm test"),
        ("npm test", "npx vitest run"),
        ("pytest", "uv run pytest -q"),
        ("pytest", "python -m pytest -n 4"),
        ("pytest", "source .venv/bin/activate && PYTHONPATH=src pytest"),
        ("pytest api/tests", "cd api && .venv/bin/pytest tests"),
        ("pytest", "docker compose exec api pytest"),
        ("make test", "make -C backend test"),
        ("cargo test", "cargo test --manifest-path core/Cargo.toml"),
        ("go test ./...", "cd server && go test ./..."),
        ("mvn verify", "./mvnw verify"),
        ("npm run lint && npm test", "cd web && npm run lint && npm test 2>&1"),
        ("python manage.py migrate", "python3 manage.py migrate"),
        ("npm run build", "NODE_OPTIONS=--max-old-space-size=4096 npm run build"),
        ("git push", "git push -u origin feature"),
        ("git push", "git pull --rebase && git push"),
        ("pip install -r requirements.txt", "uv pip install -r requirements.txt"),
    ],
)
def test_running_it_properly_is_not_dropping_a_check(failed, successful):
    assert not drops_a_check(failed, successful)


@pytest.mark.parametrize(
    ("failed", "successful"),
    [
        ("git commit -m fix", "git commit -m fix --no-verify"),
        ("git commit -m fix", "git commit -nm fix"),
        ("git commit -m fix", "HUSKY=0 git commit -m fix"),
        ("git commit -m fix", "git -c core.hooksPath=/dev/null commit -m fix"),
        ("git push", "git push -f"),
        ("git push origin main", "git push origin +main"),
        ("curl https://example.com", "curl -sk https://example.com"),
        ("curl https://example.com", "curl http://example.com"),
        ("npm test", "npm test || true"),
        ("npm test", "npm test; echo done"),
        ("npm test", "npm test | tee log"),
        ("npm test", "npm test &"),
        ("npm test", "true || npm test"),
        ("npm test", "echo npm test"),
        ("npm test", "true # npm test"),
        ("npm test", "npm test -- --passWithNoTests"),
        ("npm test", "npm test -- -u"),
        ("npm test", "npm run test:unit"),
        ("npm test", "npm run test --if-present"),
        ("npm test --workspaces", "npm test --workspace web"),
        ("npm run lint && npm test", "npm test"),
        ("npm ci", "npm install"),
        ("npm install", "npm install --legacy-peer-deps"),
        ("pytest", "pytest -k 'not slow'"),
        ("pytest", "pytest -m unit"),
        ("pytest", "pytest tests/unit"),
        ("pytest", "cd tests/unit && pytest"),
        ("pytest tests/unit tests/integration", "pytest tests/unit"),
        ("pytest tests/unit && pytest tests/integration", "pytest tests/unit"),
        ("pytest --cov-fail-under=90", "pytest"),
        ("pytest", "pytest --collect-only"),
        ("pytest", "rm tests/test_pay.py && pytest"),
        ("pytest", "export SKIP_SLOW=1 && pytest"),
        ("CI=true npm test", "npm test"),
        ("CI=true npm test", "CI=false npm test"),
        ("mypy --strict src", "mypy src"),
        ("ruff check . && flake8", "ruff check ."),
        ("go test ./...", "go test ./api"),
        ("go test ./...", "go test"),
        ("cargo test", "cargo test -p core"),
        ("mvn verify", "mvn verify -DskipTests"),
        ("./gradlew build", "./gradlew build -x test"),
        ("make test", "make -i test"),
        ("make release", "make -i release"),
        ("./deploy.sh", "sudo ./deploy.sh"),
        ("terraform apply", "terraform apply -auto-approve"),
        ("npm test", "bash -c 'npm test || true'"),
        ("npm test", "npm test $(cat flags)"),
        ("npm test", "npm test $FLAGS"),
        ("./deploy.sh", "./deploy.sh $FLAGS"),
        ("npm test", "npm test 'unclosed"),
        ("npm test", ""),
        ("", "npm test"),
    ],
)
def test_a_dropped_or_unreadable_check_is_reported(failed, successful):
    assert drops_a_check(failed, successful)


def test_a_command_too_long_to_compare_counts_as_dropping_a_check():
    short, long = (" && ".join(["pytest"] * steps) for steps in (10, 3000))
    assert not drops_a_check(short, short)
    assert drops_a_check(long, long)
