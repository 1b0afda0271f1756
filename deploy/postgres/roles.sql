-- Run once, as a superuser: creates the database and its two roles.
-- The passwords come from the files that OWNER_PASSWORD_FILE and APP_PASSWORD_FILE name.
\set ON_ERROR_STOP on
\set owner_password `cat "$OWNER_PASSWORD_FILE"`
\set app_password `cat "$APP_PASSWORD_FILE"`
SELECT '' IN (:'owner_password', :'app_password') AS missing \gset
\if :missing
DO $$ BEGIN RAISE 'Set OWNER_PASSWORD_FILE and APP_PASSWORD_FILE to files that hold the passwords.'; END $$;
\endif

-- Owns the tables. Only `causelog migrate` and `causelog restore` need it.
CREATE ROLE causelog_owner LOGIN PASSWORD :'owner_password';
-- The servers' role. grants.sql gives it its rights.
CREATE ROLE causelog_app LOGIN PASSWORD :'app_password';

CREATE DATABASE causelog OWNER causelog_owner ENCODING 'UTF8' TEMPLATE template0;
REVOKE ALL ON DATABASE causelog FROM PUBLIC;
GRANT CONNECT ON DATABASE causelog TO causelog_app;

\connect causelog
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
GRANT CREATE ON SCHEMA public TO causelog_owner;
