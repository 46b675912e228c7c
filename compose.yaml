# Untested: no container engine has run this file yet. docs/guides/team.md has the steps.
name: memvouch

x-memvouch: &memvouch
  build: .
  restart: unless-stopped
  environment:
    MEMVOUCH_STORE: postgresql://memvouch@database/memory
    # On a volume of its own, so that restoring the database's volume undoes no revocation.
    MEMVOUCH_JOURNAL: /home/memvouch/journal
    PGPASSWORD: ${MEMVOUCH_DB_PASSWORD:?choose a password for the database}
  volumes: ["journal:/home/memvouch/journal"]

services:
  database:
    # Only a volume that still holds a store of format 1 needs pgvector. For any other, postgres:18 will do.
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the superuser}
      MEMVOUCH_DB_PASSWORD: ${MEMVOUCH_DB_PASSWORD:?choose a password for the database}
    configs: [{source: roles, target: /docker-entrypoint-initdb.d/roles.sql}]
    volumes: ["database:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      retries: 30

  init:
    <<: *memvouch
    command: [init]
    restart: "no"
    depends_on: {database: {condition: service_healthy}}

  server:
    <<: *memvouch
    ports: ["127.0.0.1:8750:8750"]
    depends_on: {init: {condition: service_completed_successfully}}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8750/readyz')"]
      interval: 10s

  worker:
    <<: *memvouch
    command: [worker]
    depends_on: {init: {condition: service_completed_successfully}}

configs:
  # An ordinary role, since a superuser skips row-level security.
  roles:
    content: |
      \getenv password MEMVOUCH_DB_PASSWORD
      CREATE ROLE memvouch LOGIN PASSWORD :'password';
      CREATE DATABASE memory OWNER memvouch ENCODING 'UTF8';

volumes:
  database:
  journal:
