-- facts.json is what the plan reads of this schema on PostgreSQL 18, without its empty fields.
CREATE TABLE orders (id serial PRIMARY KEY, note text CHECK (note <> ''));
CREATE TABLE lines (order_id int REFERENCES orders ON DELETE CASCADE, n int);
CREATE VIEW listed AS SELECT id FROM orders;
