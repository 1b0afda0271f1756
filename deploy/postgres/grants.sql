-- Run as causelog_owner after each `causelog migrate`: all that a server needs, and no more.
-- The role owns nothing, so it can neither drop a table nor switch off the triggers that guard the log.
\set ON_ERROR_STOP on
BEGIN;
GRANT SELECT ON causelog_store TO causelog_app;
GRANT SELECT, INSERT ON causelog_events, causelog_seals, causelog_stamps TO causelog_app;
-- For erasure. A trigger allows only NULL here, and only once the erasure is in the log.
GRANT UPDATE (body, salt) ON causelog_events TO causelog_app;
GRANT SELECT, INSERT, UPDATE ON causelog_leases, causelog_witnesses TO causelog_app;
GRANT SELECT, INSERT, UPDATE, DELETE ON causelog_runs, causelog_spans TO causelog_app;
GRANT SELECT, INSERT, DELETE ON causelog_run_tags, causelog_queue, causelog_sessions TO causelog_app;
GRANT SELECT, INSERT, UPDATE, DELETE
  ON causelog_run_progress, causelog_run_words, causelog_run_totals, causelog_run_shares TO causelog_app;
-- A server cannot take back a read. An erasure takes only the reader's name.
GRANT SELECT, INSERT, UPDATE (name) ON causelog_reads TO causelog_app;
COMMIT;
