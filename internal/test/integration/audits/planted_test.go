package audits

// A planted schema has faults, and near misses in the tables named fine_….
type planted struct {
	name, engines, script string
	// want has each finding, and after a colon the kind of its remedy.
	want []string
	// kept maps queries to what they yield once every remedy has run.
	kept map[string]string
}

const (
	mysqls = "mysql mariadb"
	v7a    = "'017f22e2-79b0-7cc3-98c4-dc0c0c07398f'"
	v7b    = "'017f22e2-79b1-7abc-a8c4-dc0c0c0739aa'"
	v4a    = "'919108f7-52d1-4320-9bac-f847db4148a8'"
	v4b    = "'2c5ea4c0-4067-41e9-8bad-9b1deb4d3b7d'"
	// The bytes of v7a and v7b, plain and as UUID_TO_BIN(u, 1) gives them.
	plainBytes   = "(X'017f22e279b07cc398c4dc0c0c07398f'), (X'017f22e279b17abca8c4dc0c0c0739aa')"
	swappedBytes = "(X'7cc379b0017f22e298c4dc0c0c07398f'), (X'7abc79b1017f22e2a8c4dc0c0c0739aa')"
	snowflakes   = "(1), (1050118621198921728), (1050118625393225728)"
)

const spellings = `
CREATE TABLE users (id VARCHAR(40) PRIMARY KEY);
CREATE TABLE visits (id BIGINT PRIMARY KEY, user_id VARCHAR(40), FOREIGN KEY (user_id) REFERENCES users (id));
INSERT INTO users VALUES (` + v7a + `), (UPPER(REPLACE(` + v7b + `, '-', '')));
INSERT INTO visits SELECT 1, id FROM users WHERE id <> ` + v7a + `;`

var plantedSchemas = []planted{
	{name: "counters", engines: mysqls, script: `
CREATE TABLE orders (id INT NOT NULL AUTO_INCREMENT PRIMARY KEY COMMENT 'it''s a \\ key') AUTO_INCREMENT = 2000000000;
CREATE TABLE items (id BIGINT PRIMARY KEY, order_id INT NULL DEFAULT 7, CONSTRAINT fk FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
CREATE VIEW recent AS SELECT id FROM orders;
INSERT INTO orders VALUES (7);
INSERT INTO items VALUES (1, 7);
ALTER TABLE orders ADD best BIGINT, ADD CONSTRAINT a_cycle FOREIGN KEY (best) REFERENCES items (id);
CREATE TABLE medium (id MEDIUMINT UNSIGNED AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 9000000;
CREATE TABLE fine_links (id INT PRIMARY KEY, medium_id MEDIUMINT UNSIGNED);
CREATE TABLE logs (id BIGINT AUTO_INCREMENT PRIMARY KEY) ENGINE = MyISAM;
INSERT INTO logs VALUES ` + snowflakes + `;
CREATE TABLE tiny (id TINYINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 120;
CREATE TABLE lookup (id TINYINT AUTO_INCREMENT PRIMARY KEY);
INSERT INTO lookup SELECT i FROM ` + series(70) + `;
CREATE TABLE fine_unsigned (id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 2000000000;
CREATE TABLE posts (id BIGINT AUTO_INCREMENT PRIMARY KEY, reply BIGINT, FOREIGN KEY (reply) REFERENCES posts (id));
INSERT INTO posts (id) VALUES ` + snowflakes + `;
CREATE TABLE fine_high (id BIGINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 100000000000000000;
INSERT INTO fine_high VALUES (), (), ();`,
		want: []string{"error key-exhaustion orders.id: convert", "warning key-exhaustion medium.id: convert", "error key-exhaustion tiny.id: convert",
			"info key-exhaustion lookup.id: convert", "warning counter-on-snowflake logs.id: sql", "warning counter-on-snowflake posts.id: convert"},
		kept: map[string]string{
			"SELECT CONCAT(COLUMN_COMMENT, EXTRA) FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 'orders' AND COLUMN_NAME = 'id'": `it's a \ keyauto_increment`,
			"SELECT CONCAT(DATA_TYPE, COLUMN_DEFAULT, IS_NULLABLE) FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND COLUMN_NAME = 'order_id'":    "bigint7YES",
			"SELECT DELETE_RULE FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = DATABASE() AND CONSTRAINT_NAME = 'fk'":                    "CASCADE",
			"SELECT id FROM recent": "7",
		}},
	{name: "counters", engines: "postgres", script: `
CREATE TABLE orders (id serial PRIMARY KEY);
CREATE TABLE items (id bigint PRIMARY KEY, order_id int DEFAULT 7 REFERENCES orders) PARTITION BY HASH (id);
CREATE SCHEMA "other's";
CREATE TABLE "other's".orders (id smallint GENERATED ALWAYS AS IDENTITY (START 20000) PRIMARY KEY);
CREATE TABLE "other's".fine_lines (id int PRIMARY KEY, order_id smallint);
CREATE SEQUENCE pair AS int START 2000000000;
CREATE TABLE cats (id int PRIMARY KEY DEFAULT nextval('pair'));
CREATE TABLE dogs (id int PRIMARY KEY DEFAULT nextval('pair'));
CREATE TABLE capped (id smallint GENERATED ALWAYS AS IDENTITY (START 29000 MAXVALUE 30000) PRIMARY KEY);
CREATE TABLE fine_high (id bigint GENERATED ALWAYS AS IDENTITY (START 100000000000000000) PRIMARY KEY);
INSERT INTO fine_high VALUES (DEFAULT), (DEFAULT), (DEFAULT);
CREATE TABLE logs (id bigserial PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE logs_1 PARTITION OF logs DEFAULT;
INSERT INTO logs VALUES (1050118621198921728), (1050118625393225728);
CREATE VIEW recent WITH (security_barrier) AS SELECT id FROM orders;
CREATE VIEW upper_view AS SELECT id FROM recent;
GRANT SELECT ON recent TO PUBLIC;
COMMENT ON VIEW recent IS 'kept';
INSERT INTO orders VALUES (7);
SELECT setval('orders_id_seq', 2000000000);
CREATE SEQUENCE unowned AS int START 1500000000;
CREATE TABLE "odd ""name'" (id bigint PRIMARY KEY DEFAULT nextval('unowned'));
CREATE SEQUENCE down AS int INCREMENT -1 START -2000000000;
CREATE TABLE falling (id int PRIMARY KEY DEFAULT nextval('down'));
SELECT setval('down', -2000000000);
CREATE DOMAIN small AS smallint;
CREATE SEQUENCE shared START 30000;
CREATE TABLE domained (id small PRIMARY KEY DEFAULT nextval('shared'));
CREATE TABLE fine_sharer (id bigint PRIMARY KEY DEFAULT nextval('shared'));
CREATE TABLE parted (id int GENERATED BY DEFAULT AS IDENTITY (START 2000000000), day int, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE TABLE parted_1 PARTITION OF parted DEFAULT;
CREATE TABLE frozen (id int GENERATED ALWAYS AS IDENTITY (START 2000000000) PRIMARY KEY);
CREATE MATERIALIZED VIEW snapshot AS SELECT id FROM frozen;
CREATE TABLE restored (id bigserial PRIMARY KEY);
INSERT INTO restored SELECT generate_series(1, 3000);
CREATE TABLE odds (id bigint GENERATED BY DEFAULT AS IDENTITY (INCREMENT 2) PRIMARY KEY);
INSERT INTO odds VALUES (5), (8);
CREATE TABLE fine_odds (id bigint GENERATED BY DEFAULT AS IDENTITY (INCREMENT 2) PRIMARY KEY);
INSERT INTO fine_odds VALUES (2), (4);
CREATE TABLE posts (id bigserial PRIMARY KEY);
INSERT INTO posts VALUES ` + snowflakes + `;
SELECT setval('posts_id_seq', 1);`,
		want: []string{"error key-exhaustion orders.id: convert", `warning key-exhaustion odd "name'.id: sql`, "error key-exhaustion falling.id: convert",
			"error key-exhaustion domained.id: sql", "error key-exhaustion parted.id: convert", "error key-exhaustion frozen.id: convert",
			"warning key-exhaustion orders.id: convert", "error key-exhaustion cats.id: convert", "error key-exhaustion dogs.id: convert",
			"error key-exhaustion capped.id: sql", "warning counter-on-snowflake logs.id: convert",
			"error counter-behind restored.id: sql", "warning counter-behind odds.id: sql", "warning counter-on-snowflake posts.id: convert"},
		kept: map[string]string{
			"SELECT id FROM upper_view": "7", "SELECT nextval('odds_id_seq')": "11", "SELECT nextval('restored_id_seq')": "3001",
			"SELECT concat(obj_description(oid), reloptions, has_table_privilege('public', oid, 'SELECT')) FROM pg_class WHERE relname = 'recent'": "kept{security_barrier=true}t",
			"SELECT pg_typeof(max(order_id))::text FROM items": "bigint",
		}},
	{name: "sequences", engines: "mariadb", script: `
CREATE SEQUENCE s NOCACHE;
CREATE TABLE restored (id BIGINT PRIMARY KEY DEFAULT NEXTVAL(s));
INSERT INTO restored VALUES (1), (2);
CREATE SEQUENCE fine_s NOCACHE;
CREATE TABLE fine_counted (id BIGINT PRIMARY KEY DEFAULT NEXTVAL(fine_s));
INSERT INTO fine_counted VALUES (), ();
CREATE SEQUENCE bounded START WITH 900 MAXVALUE 1000 NOCACHE;
CREATE TABLE capped (id BIGINT PRIMARY KEY DEFAULT NEXTVAL(bounded));
CREATE TABLE checked (id BIGINT PRIMARY KEY, restored_id INT CHECK (restored_id > 0)) ENGINE = Aria;
CREATE TABLE fine_native (id UUID PRIMARY KEY);
INSERT INTO fine_native VALUES (UUID()), (UUID()), (` + v7a + `);`,
		want: []string{"error counter-behind restored.id: sql", "error key-exhaustion capped.id: sql", "warning narrow-reference checked.restored_id: sql"},
		kept: map[string]string{"SELECT COUNT(*) FROM information_schema.CHECK_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = DATABASE()": "1"}},
	{name: "counters", engines: "sqlite", script: `
CREATE TABLE jumped (id INTEGER PRIMARY KEY AUTOINCREMENT);
INSERT INTO jumped VALUES (9000000000000000000);
CREATE TABLE posts (id INTEGER PRIMARY KEY AUTOINCREMENT);
INSERT INTO posts VALUES ` + snowflakes + `;
CREATE TABLE fine_rowid (id INTEGER PRIMARY KEY, post_id SMALLINT);
INSERT INTO fine_rowid (id) VALUES ` + snowflakes + `;
CREATE TABLE fine_hashed (id INTEGER PRIMARY KEY);
INSERT INTO fine_hashed VALUES (9000000000000000000);`,
		want: []string{"error key-exhaustion jumped.id: none", "warning counter-on-snowflake posts.id: convert"}},
	{name: "rebuilds", engines: "sqlite", script: `
CREATE TABLE posts (id INTEGER PRIMARY KEY, liked INT DEFAULT 0);
INSERT INTO posts (id) VALUES (5);
CREATE TABLE likes (post_id TEXT REFERENCES posts, twice AS (2 * post_id) -- a comment
);
CREATE INDEX by_post ON likes (post_id);
CREATE TRIGGER counted AFTER INSERT ON Likes BEGIN UPDATE posts SET liked = liked + 1; END;
CREATE VIEW popular AS SELECT post_id FROM likes;
INSERT INTO likes (rowid, post_id) VALUES (40, '5');
CREATE TABLE tags (name TEXT NOT NULL, UNIQUE (name)) STRICT;
CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, post_id TEXT, tag TEXT REFERENCES tags (name) ON DELETE CASCADE);
INSERT INTO tags VALUES ('a');
INSERT INTO notes VALUES (1, '5', 'a'), (9, NULL, NULL);
DELETE FROM notes WHERE id = 9;`,
		want: []string{"warning mismatched-reference likes.post_id: sql",
			"warning no-primary-key likes: sql", "warning no-primary-key tags: sql"},
		kept: map[string]string{
			"SELECT id || typeof(post_id) || twice FROM likes": "40integer10", "SELECT post_id FROM popular": "5", "SELECT liked FROM posts": "1",
			"SELECT COUNT(*) FROM sqlite_master WHERE name IN ('by_post', 'counted')": "2",
			"SELECT COUNT(*) FROM sqlite_master WHERE sql LIKE '%keywright%'":         "0",
			"SELECT group_concat(name || seq) FROM sqlite_sequence":                   "notes9", "SELECT tag FROM notes": "a",
		}},
	{name: "collations", engines: "postgres", script: `
CREATE TABLE plans (id text COLLATE "C" PRIMARY KEY);
CREATE TABLE seats (id int PRIMARY KEY, plan_id text);
CREATE TABLE fine_seats (id int PRIMARY KEY, plan_id text COLLATE "C");
CREATE TABLE files (id bytea PRIMARY KEY);
INSERT INTO files VALUES ('\x7cc379b0017f22e298c4dc0c0c07398f');
CREATE TABLE fine_files (id bytea PRIMARY KEY);
INSERT INTO fine_files VALUES ('\x017f22e279b07cc398c4dc0c0c07398f');`,
		want: []string{"warning mismatched-reference seats.plan_id: sql", "warning swapped-uuid files.id: bench"}},
	{name: "references", engines: mysqls + " postgres", script: `
CREATE TABLE accounts (id BIGINT PRIMARY KEY);
INSERT INTO accounts VALUES (5);
CREATE TABLE invoices (id BIGINT PRIMARY KEY, account_id INT NOT NULL);
CREATE TABLE notes (id BIGINT PRIMARY KEY, account_id VARCHAR(20));
INSERT INTO notes VALUES (1, '5');
CREATE TABLE fine_refs (id BIGINT PRIMARY KEY, account_id BIGINT, stripe_account_id VARCHAR(20), vendor_id INT);
CREATE TABLE codes (code VARCHAR(20) PRIMARY KEY);
CREATE TABLE uses (id BIGINT PRIMARY KEY, code VARCHAR(10), FOREIGN KEY (code) REFERENCES codes (code));
CREATE TABLE log (line VARCHAR(9));
INSERT INTO log VALUES ('a'), ('a');
CREATE TABLE tags (name VARCHAR(9) NOT NULL UNIQUE);
CREATE TABLE aliases (name VARCHAR(9) UNIQUE);
INSERT INTO aliases VALUES (NULL), (NULL);
CREATE TABLE clients (id BIGINT PRIMARY KEY);
INSERT INTO clients VALUES (1);
CREATE TABLE fine_tokens (id BIGINT PRIMARY KEY, client_id VARCHAR(40));
INSERT INTO fine_tokens VALUES (1, 'k3Jx9.apps.example.com');
CREATE TABLE fine_grants (id BIGINT PRIMARY KEY, client_id VARCHAR(40));`,
		want: []string{"warning narrow-reference invoices.account_id: convert", "warning mismatched-reference notes.account_id: sql",
			"warning narrow-reference uses.code: sql", "warning no-primary-key log: sql", "warning no-primary-key tags: sql", "warning no-primary-key aliases: sql"},
		kept: map[string]string{"SELECT COUNT(*) FROM aliases WHERE name IS NULL": "2", "SELECT account_id FROM notes": "5", "SELECT COUNT(*) FROM log": "2"}},
	{name: "signs", engines: mysqls, script: `
CREATE TABLE users (id INT PRIMARY KEY);
CREATE TABLE plans (id VARCHAR(9) COLLATE utf8mb4_bin PRIMARY KEY);
CREATE TABLE seats (id INT PRIMARY KEY, user_id INT UNSIGNED, plan_id VARCHAR(30) COLLATE utf8mb4_general_ci DEFAULT 'free');`,
		want: []string{"warning mismatched-reference seats.user_id: sql", "warning mismatched-reference seats.plan_id: sql"}},
	{name: "text", engines: mysqls + " postgres sqlite", script: `
CREATE TABLE users (id CHAR(36) PRIMARY KEY);
CREATE TABLE visits (id BIGINT PRIMARY KEY, user_id CHAR(36), CONSTRAINT fk FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE);
CREATE TABLE notes (id BIGINT PRIMARY KEY, user_id CHAR(36));
CREATE VIEW everyone AS SELECT id FROM users;
INSERT INTO users VALUES (` + v7a + `), (` + v7b + `);
INSERT INTO visits VALUES (1, ` + v7a + `), (2, NULL);
INSERT INTO notes VALUES (1, ` + v7a + `);
CREATE TABLE tokens (id VARCHAR(36) PRIMARY KEY);
INSERT INTO tokens VALUES (` + v4a + `), (` + v4b + `);
CREATE TABLE fine_slugs (id VARCHAR(36) PRIMARY KEY);
INSERT INTO fine_slugs VALUES ('a-slug-of-exactly-thirty-six-letters'), ('b');`,
		want: []string{"warning text-uuid users.id: convert", "warning text-uuid tokens.id: convert", "info random-key tokens.id: bench"},
		kept: map[string]string{"SELECT COUNT(*) FROM everyone e JOIN visits v ON v.user_id = e.id JOIN notes n ON n.user_id = e.id": "1"}},
	// A conversion takes only primary keys, so SQL mends this one.
	{name: "unique text", engines: mysqls + " postgres", script: `
CREATE TABLE users (id INT PRIMARY KEY, token CHAR(36) NOT NULL UNIQUE);
CREATE TABLE visits (id INT PRIMARY KEY, token CHAR(36), CONSTRAINT fk FOREIGN KEY (token) REFERENCES users (token));
CREATE VIEW everyone AS SELECT token FROM users;
INSERT INTO users VALUES (1, ` + v7a + `);
INSERT INTO visits VALUES (1, ` + v7a + `), (2, NULL);`,
		want: []string{"warning text-uuid users.token: sql"},
		kept: map[string]string{"SELECT COUNT(*) FROM everyone JOIN visits USING (token)": "1"}},
	{name: "spellings", engines: "postgres", script: spellings,
		want: []string{"warning mixed-spelling users.id: convert", "warning text-uuid users.id: convert"},
		kept: map[string]string{"SELECT COUNT(*) FROM users u JOIN visits v ON v.user_id = u.id": "1"}},
	{name: "spellings", engines: mysqls + " sqlite", script: spellings,
		want: []string{"warning mixed-spelling users.id: sql", "warning text-uuid users.id: convert"},
		kept: map[string]string{"SELECT COUNT(*) FROM users u JOIN visits v ON v.user_id = u.id": "1"}},
	{name: "case", engines: mysqls, script: `
CREATE TABLE exact (id CHAR(36) COLLATE utf8mb4_bin PRIMARY KEY);
CREATE TABLE folded (id CHAR(36) COLLATE utf8mb4_general_ci PRIMARY KEY);
INSERT INTO exact VALUES (` + v7a + `), (UPPER(` + v7b + `));
INSERT INTO folded VALUES (` + v7a + `), (UPPER(` + v7b + `));`,
		want: []string{"warning mixed-spelling exact.id: sql", "warning text-uuid exact.id: convert", "warning text-uuid folded.id: convert"}},
	{name: "bytes", engines: mysqls, script: `
CREATE TABLE files (id BINARY(16) PRIMARY KEY);
CREATE TABLE parts (id INT PRIMARY KEY, file_id BINARY(16), FOREIGN KEY (file_id) REFERENCES files (id));
INSERT INTO files VALUES ` + swappedBytes + `;
INSERT INTO parts SELECT 1, MAX(id) FROM files;
CREATE TABLE fine_files (id BINARY(16) PRIMARY KEY);
INSERT INTO fine_files VALUES ` + plainBytes + `;
CREATE TABLE spelled (id VARBINARY(36) PRIMARY KEY);
INSERT INTO spelled VALUES (` + v7a + `);`,
		want: []string{"warning swapped-uuid files.id: sql", "warning text-uuid spelled.id: bench"},
		kept: map[string]string{"SELECT COUNT(*) FROM files JOIN fine_files USING (id) JOIN parts ON file_id = files.id": "1"}},
	{name: "bytes", engines: "sqlite", script: `
CREATE TABLE tokens (id BLOB PRIMARY KEY);
INSERT INTO tokens SELECT unhex(printf('%.12s4%.3s9%.15s', hex(randomblob(6)), hex(randomblob(2)), hex(randomblob(8)))) FROM ` + series(50000) + `;
ANALYZE;
CREATE TABLE files (id BLOB PRIMARY KEY);
INSERT INTO files VALUES ` + swappedBytes + `;
CREATE TABLE fine_files (id BLOB PRIMARY KEY);
INSERT INTO fine_files VALUES ` + plainBytes + `;`,
		want: []string{"warning random-key tokens.id: bench", "warning swapped-uuid files.id: bench"}},
}
