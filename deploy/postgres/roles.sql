-- Creates the database and its two roles. Run it as a superuser, or as an admin with CREATEROLE and CREATEDB.
-- Running it again finishes what is missing, and sets the passwords again.
-- The passwords come from the files that OWNER_PASSWORD_FILE and APP_PASSWORD_FILE name.
\set ON_ERROR_STOP on
\set owner_password `cat "$OWNER_PASSWORD_FILE"`
\set app_password `cat "$APP_PASSWORD_FILE"`
SELECT '' IN (:'owner_password', :'app_password') AS missing \gset
\if :missing
DO $$ BEGIN RAISE 'Set OWNER_PASSWORD_FILE and APP_PASSWORD_FILE to files that hold the passwords.'; END $$;
\endif

SELECT format('CREATE ROLE %I', name) FROM unnest(ARRAY['causelog_owner', 'causelog_app']) AS name
WHERE name NOT IN (SELECT rolname FROM pg_roles) \gexec
-- Owns the tables. Only `causelog migrate` and `causelog restore` need it.
ALTER ROLE causelog_owner LOGIN PASSWORD :'owner_password';
-- The servers' role. grants.sql gives it its rights.
ALTER ROLE causelog_app LOGIN PASSWORD :'app_password';

-- An admin who is no superuser can give a database only to a role that the admin is a member of.
SELECT 'GRANT causelog_owner TO CURRENT_USER' WHERE NOT pg_has_role('causelog_owner', 'USAGE') \gexec

SELECT $$CREATE DATABASE causelog OWNER causelog_owner ENCODING 'UTF8' TEMPLATE template0$$
WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = 'causelog') \gexec
REVOKE ALL ON DATABASE causelog FROM PUBLIC;
GRANT CONNECT ON DATABASE causelog TO causelog_app;

\connect causelog
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
GRANT CREATE ON SCHEMA public TO causelog_owner;
