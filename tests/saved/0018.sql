BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0018');
CREATE TABLE busy_hosts (
	host TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	gap_s DOUBLE NOT NULL, 
	held_until DATETIME NOT NULL, 
	slowed_at DATETIME NOT NULL, 
	PRIMARY KEY (host)
);
CREATE TABLE config (
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "config" VALUES('ao3_queue_cooldown_ms','90000');
CREATE TABLE disk_claims (
	job_id TEXT NOT NULL, 
	fence INTEGER NOT NULL, 
	disk TEXT NOT NULL, 
	folder TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	bytes_done BIGINT NOT NULL, 
	granted BOOLEAN NOT NULL, 
	PRIMARY KEY (job_id), 
	CONSTRAINT fk_disk_claims_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
CREATE TABLE downloads (
	job_id TEXT NOT NULL, 
	role TEXT NOT NULL, 
	extract_job_id TEXT, 
	size BIGINT, 
	options JSON NOT NULL, checksums JSON, sums JSON, history JSON, submission TEXT, place TEXT, is_named BOOLEAN DEFAULT 0 NOT NULL, has_claim BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (job_id), 
	CONSTRAINT fk_downloads_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "downloads" VALUES('db49152cd975b980','part','012448fa27f32ab8',NULL,'{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}','{}','null','{}','95c88dcad8aa5d35','28ee2ac909eb2060ae929ea5',0,1);
INSERT INTO "downloads" VALUES('54443b9d94ccaf76','part','c1ad713b71da9b99',NULL,'{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}','{}','null','{}','4be6a2197b5175af','63e62681b90480afa7574470',0,1);
INSERT INTO "downloads" VALUES('880da04304af6062','part','1d56d6d1bc7f68da',NULL,'{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}','{}','null','{}','283315cb792dd1b1','f6a99a0090f160c46a2c435c',0,1);
INSERT INTO "downloads" VALUES('5d04d4696d65aadf','part','3ea498b05ec737a3',NULL,'{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}','{}','null','{}','3e771a65878cb657','291c4edfc32a4d6846a1ae56',0,1);
INSERT INTO "downloads" VALUES('874de616f299b2bb','undecided',NULL,NULL,'{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": true, "title": null, "show": null}','{}','null','{"may_stand": true}','b832ef5572b8a959','7b9d72c93d2d880516a8f3e1',0,0);
INSERT INTO "downloads" VALUES('80bc39da4b0a59d3','part','fc00401aad8ebf62',NULL,'{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}','{}','null','{}','45370358f72e0275','19c575167444a275e1e482a4',0,1);
CREATE TABLE ended_sessions (
	signature TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	PRIMARY KEY (signature)
);
CREATE TABLE extract_download_join (
	id INTEGER NOT NULL, 
	extract_job_id TEXT NOT NULL, 
	download_job_id TEXT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_join_pair UNIQUE (extract_job_id, download_job_id), 
	CONSTRAINT fk_extract_download_join_extract_job_id FOREIGN KEY(extract_job_id) REFERENCES jobs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_extract_download_join_download_job_id FOREIGN KEY(download_job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "extract_download_join" VALUES(1,'012448fa27f32ab8','db49152cd975b980');
INSERT INTO "extract_download_join" VALUES(2,'c1ad713b71da9b99','54443b9d94ccaf76');
INSERT INTO "extract_download_join" VALUES(3,'3ea498b05ec737a3','5d04d4696d65aadf');
INSERT INTO "extract_download_join" VALUES(4,'fc00401aad8ebf62','80bc39da4b0a59d3');
CREATE TABLE extracts (
	job_id TEXT NOT NULL, 
	archive_path TEXT NOT NULL, 
	by_path BOOLEAN NOT NULL, 
	part_ids JSON NOT NULL, 
	options JSON NOT NULL, 
	PRIMARY KEY (job_id), 
	CONSTRAINT fk_extracts_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "extracts" VALUES('012448fa27f32ab8','/data/home/parts/db49152cd975b980/done/1.zip',0,'["db49152cd975b980"]','{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}');
INSERT INTO "extracts" VALUES('c1ad713b71da9b99','/data/home/parts/54443b9d94ccaf76/done/2.zip',0,'["54443b9d94ccaf76"]','{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}');
INSERT INTO "extracts" VALUES('1d56d6d1bc7f68da','/data/home/parts/880da04304af6062/done/3.zip',0,'["880da04304af6062"]','{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}');
INSERT INTO "extracts" VALUES('3ea498b05ec737a3','/data/home/parts/5d04d4696d65aadf/done/4.zip',0,'["5d04d4696d65aadf"]','{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}');
INSERT INTO "extracts" VALUES('fc00401aad8ebf62','/data/home/parts/80bc39da4b0a59d3/done/5.zip',0,'["80bc39da4b0a59d3"]','{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}');
CREATE TABLE fic_ao3_state (
	id INTEGER NOT NULL, 
	answers BIGINT NOT NULL, 
	login_failed BOOLEAN NOT NULL, 
	check_requests INTEGER DEFAULT '0' NOT NULL, 
	checked_at DATETIME, 
	CONSTRAINT pk_fic_ao3_state PRIMARY KEY (id)
);
INSERT INTO "fic_ao3_state" VALUES(1,2,0,0,NULL);
CREATE TABLE fic_approvals (
	server_id BIGINT NOT NULL, 
	"key" TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	mod_id BIGINT NOT NULL, 
	CONSTRAINT pk_fic_approvals PRIMARY KEY (server_id, "key", subject)
);
CREATE TABLE fic_cards (
	message_id BIGINT NOT NULL, 
	channel_id BIGINT NOT NULL, 
	rec_id INTEGER NOT NULL, 
	CONSTRAINT pk_fic_cards PRIMARY KEY (message_id), 
	CONSTRAINT fk_fic_cards_rec_id FOREIGN KEY(rec_id) REFERENCES fic_recs (id) ON DELETE CASCADE
);
CREATE TABLE fic_channels (
	id BIGINT NOT NULL, 
	server_id BIGINT NOT NULL, 
	highest_rating TEXT, 
	link_cards BOOLEAN NOT NULL, 
	CONSTRAINT pk_fic_channels PRIMARY KEY (id)
);
CREATE TABLE fic_discord_only_jobs (
	job_id TEXT NOT NULL, 
	CONSTRAINT pk_fic_discord_only_jobs PRIMARY KEY (job_id), 
	CONSTRAINT fk_fic_discord_only_jobs_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "fic_discord_only_jobs" VALUES('9bb238baa4574d8a');
INSERT INTO "fic_discord_only_jobs" VALUES('0dec81e21c7f6a86');
CREATE TABLE fic_dismissals (
	server_id BIGINT NOT NULL, 
	"key" TEXT NOT NULL, 
	tags JSON NOT NULL, 
	reason TEXT NOT NULL, 
	CONSTRAINT pk_fic_dismissals PRIMARY KEY (server_id, "key")
);
CREATE TABLE fic_indexed (
	rec_id INTEGER NOT NULL, 
	server_id BIGINT NOT NULL, 
	rating TEXT, 
	maturity INTEGER NOT NULL, 
	words BIGINT, 
	complete BOOLEAN, 
	available BOOLEAN NOT NULL, kudos BIGINT, added_at DATETIME DEFAULT '2000-01-01' NOT NULL, 
	CONSTRAINT pk_fic_indexed PRIMARY KEY (rec_id), 
	CONSTRAINT fk_fic_indexed_rec_id FOREIGN KEY(rec_id) REFERENCES fic_recs (id) ON DELETE CASCADE
);
INSERT INTO "fic_indexed" VALUES(1,1,'Mature',3,1200,1,1,0,'2027-01-02 09:23:08.154734');
CREATE TABLE "fic_notes" (
	id INTEGER NOT NULL, 
	rec_id INTEGER NOT NULL, 
	user_id BIGINT, 
	user_name TEXT NOT NULL, 
	text TEXT NOT NULL, 
	tags JSON NOT NULL, imported_as TEXT, details JSON DEFAULT '{}' NOT NULL, overrides BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_fic_notes PRIMARY KEY (id), 
	CONSTRAINT uq_fic_notes_rec_id_user_id UNIQUE (rec_id, user_id), 
	CONSTRAINT fk_fic_notes_rec_id FOREIGN KEY(rec_id) REFERENCES fic_recs (id) ON DELETE CASCADE
);
INSERT INTO "fic_notes" VALUES(1,1,1,'member1','A note','[]',NULL,'{}',0);
CREATE TABLE fic_notices (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	subject TEXT NOT NULL, 
	nonce TEXT NOT NULL, 
	body JSON NOT NULL, 
	tries INTEGER NOT NULL, 
	due_at DATETIME NOT NULL
);
INSERT INTO "fic_notices" VALUES(1,'reply:1000','1bb7e089d8027e38f2a5','{"server_id": 1, "user_id": 1, "channel_id": 5, "message_id": 1000, "parent_id": null, "token": null, "to": "member", "state": "done", "url": "https://archiveofourown.org/works/1", "rec_id": 1, "text": "", "alert": false, "recommends": true}',0,'2000-01-01 00:00:00.000000');
INSERT INTO "fic_notices" VALUES(2,'reply:1001','66f8571fffa66f22fe52','{"server_id": 1, "user_id": 1, "channel_id": 5, "message_id": 1001, "parent_id": null, "token": null, "to": "member", "state": "error", "url": "https://archiveofourown.org/works/2", "rec_id": null, "text": "AO3 has no such work: it was deleted, or never existed.", "alert": true, "recommends": true}',0,'2000-01-01 00:00:00.000000');
INSERT INTO "fic_notices" VALUES(3,'reply:1002','f4906770637ae2ed9867','{"server_id": 1, "user_id": 1, "channel_id": 5, "message_id": 1002, "parent_id": null, "token": null, "to": "member", "state": "error", "url": "https://archiveofourown.org/works/3", "rec_id": null, "text": "The fetch was cancelled.", "alert": true, "recommends": true}',0,'2000-01-01 00:00:00.000000');
CREATE TABLE fic_opt_outs (
	server_id BIGINT NOT NULL, 
	user_id BIGINT NOT NULL, 
	CONSTRAINT pk_fic_opt_outs PRIMARY KEY (server_id, user_id)
);
CREATE TABLE fic_recs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	server_id BIGINT NOT NULL, 
	"key" TEXT NOT NULL, 
	fetched JSON NOT NULL, 
	corrections JSON NOT NULL, 
	created_at DATETIME NOT NULL, unavailable TEXT, imported JSON DEFAULT '{}' NOT NULL, revision INTEGER DEFAULT '0' NOT NULL, refresh_at DATETIME, 
	CONSTRAINT uq_fic_recs_server_id_key UNIQUE (server_id, "key")
);
INSERT INTO "fic_recs" VALUES(1,1,'work:1','{"id": 1, "title": "A Work", "authors": ["writer"], "rating": "Mature", "warnings": ["No Archive Warnings Apply"], "categories": ["Gen"], "fandoms": ["Original Work"], "relationships": [], "characters": [], "freeforms": [], "language": "English", "updated": "2024-05-31", "chapters_posted": 1, "chapters_total": 1, "complete": true, "words": 1200, "kudos": 0, "hits": 0, "bookmarks": 0, "comments": 0, "type": "work", "url": "https://archiveofourown.org/works/1", "summary": "It begins.", "anonymous": false, "restricted": false, "published": "2024-05-31", "series": [], "original_authors": []}','{}','2027-01-02 09:23:08.154734',NULL,'{}',0,'2027-04-02 09:23:08.154734');
CREATE TABLE fic_refreshes (
	rec_id INTEGER NOT NULL, 
	job_id TEXT NOT NULL, 
	CONSTRAINT pk_fic_refreshes PRIMARY KEY (rec_id), 
	CONSTRAINT fk_fic_refreshes_rec_id FOREIGN KEY(rec_id) REFERENCES fic_recs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_fic_refreshes_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
CREATE TABLE fic_reviews (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	server_id BIGINT NOT NULL, 
	"key" TEXT NOT NULL, 
	fetched JSON NOT NULL, 
	reason TEXT NOT NULL, 
	submitter_id BIGINT NOT NULL, 
	channel_id BIGINT, 
	message_id BIGINT, objections JSON DEFAULT '[]' NOT NULL, entry JSON DEFAULT '{}' NOT NULL, 
	CONSTRAINT uq_fic_reviews_server_id_key UNIQUE (server_id, "key")
);
CREATE TABLE fic_searches (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"query" JSON NOT NULL, 
	user_id BIGINT NOT NULL, 
	created_at DATETIME NOT NULL
);
CREATE TABLE fic_servers (
	id BIGINT NOT NULL, 
	queue_channel_id BIGINT, 
	modmail_channel_id BIGINT, 
	suppress_threshold_ms INTEGER, 
	ship_rule JSON, takes_restricted BOOLEAN DEFAULT 0 NOT NULL, most_waiting INTEGER, recs_channel_id BIGINT, sites JSON, has_bot BOOLEAN, 
	CONSTRAINT pk_fic_servers PRIMARY KEY (id)
);
INSERT INTO "fic_servers" VALUES(1,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
CREATE TABLE fic_subscribers (
	id INTEGER NOT NULL, 
	job_id TEXT, 
	review_id INTEGER, 
	server_id BIGINT NOT NULL, 
	user_id BIGINT NOT NULL, 
	user_name TEXT NOT NULL, 
	channel_id BIGINT NOT NULL, 
	message_id BIGINT NOT NULL, 
	"key" TEXT NOT NULL, 
	url TEXT NOT NULL, 
	entry JSON NOT NULL, 
	refresh_only BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL, parent_id BIGINT, token TEXT, card_only BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_fic_subscribers PRIMARY KEY (id), 
	CONSTRAINT fk_fic_subscribers_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_fic_subscribers_review_id FOREIGN KEY(review_id) REFERENCES fic_reviews (id)
);
INSERT INTO "fic_subscribers" VALUES(1,'9bb238baa4574d8a',NULL,1,1,'member1',5,1003,'work:4','https://archiveofourown.org/works/4','{"note": "A note", "tags": null, "manual": {"title": null, "authors": null, "summary": null, "rating": null, "words": null}, "by_mod": false}',0,'2027-01-02 09:23:09.002042',NULL,NULL,0);
INSERT INTO "fic_subscribers" VALUES(2,'0dec81e21c7f6a86',NULL,1,1,'member1',5,1004,'work:5','https://archiveofourown.org/works/5','{"note": "A note", "tags": null, "manual": {"title": null, "authors": null, "summary": null, "rating": null, "words": null}, "by_mod": false}',0,'2027-01-02 09:23:09.107076',NULL,NULL,0);
PRAGMA writable_schema=ON;
INSERT INTO sqlite_master(type,name,tbl_name,rootpage,sql)VALUES('table','fic_words','fic_words',0,'CREATE VIRTUAL TABLE fic_words USING fts5(title, authors, tags, rest, tokenize=''porter ascii'')');
CREATE TABLE 'fic_words_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO "fic_words_config" VALUES('version',4);
CREATE TABLE 'fic_words_content'(id INTEGER PRIMARY KEY, c0, c1, c2, c3);
INSERT INTO "fic_words_content" VALUES(1,'a work ¦','writer ¦','original work ¦ no no0archive no0warnings no0apply ¦ gen ¦','mature ¦ ¦ member1 ¦ a note ¦ it begins ¦');
CREATE TABLE 'fic_words_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO "fic_words_data" VALUES(1,X'0103020A0B');
INSERT INTO "fic_words_data" VALUES(10,X'000000000101010001010101');
INSERT INTO "fic_words_data" VALUES(137438953473,X'000000B40230610108020103070105626567696E010601030B010367656E010601020A01026974010601030A01056D6174757201060103020206656D62657231010601030501026E6F01060102050306306170706C6901060102080503726368010601020604047761726E010601020703027465010601030801066F726967696E01060102020104776F726B0108030102030205726974657201060101020102C2A601200401010301020407040103030304050504090C0A090C0D090D0A0B090D0C0C');
CREATE TABLE 'fic_words_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
INSERT INTO "fic_words_docsize" VALUES(1,X'03020A0B');
CREATE TABLE 'fic_words_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO "fic_words_idx" VALUES(1,X'',2);
CREATE TABLE folder_writers (
	folder TEXT NOT NULL, 
	job_id TEXT NOT NULL, 
	fence INTEGER NOT NULL, 
	PRIMARY KEY (folder), 
	FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
CREATE TABLE follow_debts (
	follow_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	job_id TEXT NOT NULL, 
	PRIMARY KEY (follow_id, "key", job_id), 
	FOREIGN KEY(follow_id, "key") REFERENCES follow_items (follow_id, "key") ON DELETE CASCADE
);
CREATE TABLE follow_items (
	follow_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	alias TEXT, 
	title TEXT, 
	round INTEGER NOT NULL, 
	tries INTEGER NOT NULL, marks JSON, status VARCHAR(10) DEFAULT 'SKIPPED' NOT NULL, is_rejected BOOLEAN DEFAULT 0 NOT NULL, retry_at DATETIME, number INTEGER, published DATETIME, ordered_at DATETIME DEFAULT '1970-01-01 00:00:00' NOT NULL, jobs JSON DEFAULT '{}' NOT NULL, 
	PRIMARY KEY (follow_id, "key"), 
	FOREIGN KEY(follow_id) REFERENCES follows (id) ON DELETE CASCADE
);
INSERT INTO "follow_items" VALUES('b8830423c20f4567','fa1d1195ddf079c1336d57468745d7b2','68adebf6617b4db7085f48b8bfb96229','first',1,1,'{"guid": "864de00da5229011", "title": "864de00da5229011", "address": "68adebf6617b4db7", "path": "68adebf6617b4db7", "name": "67ff1cba91f4fb54"}','SAVED',0,NULL,1,NULL,'2027-01-02 09:23:07.618620','{"af222fd2568a4193": "media:f9d50ace2fc81289ebcd0890f51b528c"}');
CREATE TABLE followers (
	follow_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	PRIMARY KEY (follow_id, name), 
	FOREIGN KEY(follow_id) REFERENCES follows (id) ON DELETE CASCADE
);
INSERT INTO "followers" VALUES('b8830423c20f4567','operator');
CREATE TABLE follows (
	id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	url TEXT NOT NULL, 
	folder TEXT NOT NULL, 
	type TEXT, 
	is_guess BOOLEAN NOT NULL, 
	title TEXT, 
	trusted BOOLEAN NOT NULL, 
	priority INTEGER NOT NULL, 
	options JSON NOT NULL, 
	secrets JSON NOT NULL, 
	from_now BOOLEAN NOT NULL, 
	state JSON NOT NULL, 
	every_s DOUBLE NOT NULL, 
	next_check_at DATETIME, 
	ended TEXT, 
	rounds INTEGER NOT NULL, 
	failures INTEGER NOT NULL, 
	error_code TEXT, 
	error_message TEXT, 
	created_at DATETIME NOT NULL, 
	checked_at DATETIME, 
	news_at DATETIME, paused BOOLEAN DEFAULT 0 NOT NULL, cleanups_asked INTEGER DEFAULT '0' NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_follows_key_folder UNIQUE ("key", folder)
);
INSERT INTO "follows" VALUES('b8830423c20f4567','follow:253b717b25ccc499346015d05098e2f4','http://127.0.0.1:57053/feed','/data/out','feed',0,'Tides',1,0,'{}','{"access": {"origin": "http://127.0.0.1:57053"}, "options": {}}',0,'{"validators": {"etag": "\"ad00bc7155a09d689631813ed7d47d73\"", "size": 386}, "is_whole": true}',21600.0,'2027-01-02 15:53:17.723316',NULL,1,0,NULL,NULL,'2027-01-02 09:23:07.441540','2027-01-02 09:23:07.640642','2027-01-02 09:23:07.640642',0,0);
CREATE TABLE gates (
	name TEXT NOT NULL, 
	quiet_since DATETIME NOT NULL, 
	turn BIGINT NOT NULL, 
	errors_in_a_row INTEGER NOT NULL, 
	cooling_down BOOLEAN NOT NULL, 
	CONSTRAINT pk_gates PRIMARY KEY (name)
);
INSERT INTO "gates" VALUES('ao3','2027-01-02 09:23:08.792771',2,0,0);
CREATE TABLE heartbeats (
	process TEXT NOT NULL, 
	role TEXT NOT NULL, 
	queues JSON NOT NULL, 
	concurrency INTEGER NOT NULL, 
	private BOOLEAN NOT NULL, 
	started_at DATETIME NOT NULL, 
	seen_at DATETIME NOT NULL, troubles JSON DEFAULT '[]' NOT NULL, 
	PRIMARY KEY (process)
);
CREATE TABLE home_folder (
	path TEXT NOT NULL, 
	CONSTRAINT pk_home_folder PRIMARY KEY (path)
);
INSERT INTO "home_folder" VALUES('/data/home');
CREATE TABLE job_children (
	parent_id TEXT NOT NULL, 
	child_id TEXT NOT NULL, 
	PRIMARY KEY (parent_id, child_id), 
	CONSTRAINT fk_job_children_parent_id FOREIGN KEY(parent_id) REFERENCES jobs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_job_children_child_id FOREIGN KEY(child_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "job_children" VALUES('fe6d0aba9e3b04ca','af222fd2568a4193');
CREATE TABLE job_events (
	id INTEGER NOT NULL, 
	job_id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	message TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_job_events_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "job_events" VALUES(1,'fe6d0aba9e3b04ca','SUBMITTED','','2027-01-02 09:23:07.461663');
INSERT INTO "job_events" VALUES(2,'fe6d0aba9e3b04ca','STARTED','Attempt 1','2027-01-02 09:23:07.550584');
INSERT INTO "job_events" VALUES(3,'af222fd2568a4193','SUBMITTED','','2027-01-02 09:23:07.628070');
INSERT INTO "job_events" VALUES(4,'fe6d0aba9e3b04ca','COMPLETED','','2027-01-02 09:23:07.637658');
INSERT INTO "job_events" VALUES(5,'af222fd2568a4193','STARTED','Attempt 1','2027-01-02 09:23:07.649284');
INSERT INTO "job_events" VALUES(6,'af222fd2568a4193','COMPLETED','/data/out/Tides/first.mp3','2027-01-02 09:23:07.714875');
INSERT INTO "job_events" VALUES(7,'db49152cd975b980','SUBMITTED','','2027-01-02 09:23:07.819193');
INSERT INTO "job_events" VALUES(8,'012448fa27f32ab8','SUBMITTED','','2027-01-02 09:23:07.819193');
INSERT INTO "job_events" VALUES(9,'b4ba3cd6dfe78c01','SUBMITTED','','2027-01-02 09:23:07.834428');
INSERT INTO "job_events" VALUES(10,'e328afc0b1ded3fd','SUBMITTED','','2027-01-02 09:23:07.840023');
INSERT INTO "job_events" VALUES(11,'db49152cd975b980','STARTED','Attempt 1','2027-01-02 09:23:07.853451');
INSERT INTO "job_events" VALUES(12,'db49152cd975b980','COMPLETED','/data/home/parts/db49152cd975b980/done/1.zip','2027-01-02 09:23:07.867914');
INSERT INTO "job_events" VALUES(13,'012448fa27f32ab8','STARTED','Attempt 1','2027-01-02 09:23:07.871582');
INSERT INTO "job_events" VALUES(14,'012448fa27f32ab8','COMPLETED','/data/out/r1/a','2027-01-02 09:23:07.960286');
INSERT INTO "job_events" VALUES(15,'b4ba3cd6dfe78c01','STARTED','Attempt 1','2027-01-02 09:23:08.001060');
INSERT INTO "job_events" VALUES(16,'b4ba3cd6dfe78c01','COMPLETED','/data/out/127.0.0.1/1 [ce512e6e].mp4','2027-01-02 09:23:08.113274');
INSERT INTO "job_events" VALUES(17,'e328afc0b1ded3fd','STARTED','Attempt 1','2027-01-02 09:23:08.136561');
INSERT INTO "job_events" VALUES(18,'e328afc0b1ded3fd','COMPLETED','','2027-01-02 09:23:08.154734');
INSERT INTO "job_events" VALUES(19,'54443b9d94ccaf76','SUBMITTED','','2027-01-02 09:23:08.176057');
INSERT INTO "job_events" VALUES(20,'c1ad713b71da9b99','SUBMITTED','','2027-01-02 09:23:08.176057');
INSERT INTO "job_events" VALUES(21,'981e54b62cff8c9a','SUBMITTED','','2027-01-02 09:23:08.190188');
INSERT INTO "job_events" VALUES(22,'9301e4db5ad9be4b','SUBMITTED','','2027-01-02 09:23:08.193318');
INSERT INTO "job_events" VALUES(23,'54443b9d94ccaf76','STARTED','Attempt 1','2027-01-02 09:23:08.200249');
INSERT INTO "job_events" VALUES(24,'54443b9d94ccaf76','FAILED','NOT_FOUND: http://127.0.0.1:57053/2.zip answered 404 Not Found','2027-01-02 09:23:08.205340');
INSERT INTO "job_events" VALUES(25,'c1ad713b71da9b99','STARTED','Attempt 1','2027-01-02 09:23:08.209511');
INSERT INTO "job_events" VALUES(26,'c1ad713b71da9b99','FAILED','PART_FAILED: Cannot extract: 2.zip failed (http://127.0.0.1:57053/2.zip answered 404 Not Found)','2027-01-02 09:23:08.213449');
INSERT INTO "job_events" VALUES(27,'981e54b62cff8c9a','STARTED','Attempt 1','2027-01-02 09:23:08.216521');
INSERT INTO "job_events" VALUES(28,'981e54b62cff8c9a','FAILED','REMOVED: The post was removed, or never existed (the link answered 404)','2027-01-02 09:23:08.778849');
INSERT INTO "job_events" VALUES(29,'9301e4db5ad9be4b','STARTED','Attempt 1','2027-01-02 09:23:08.783234');
INSERT INTO "job_events" VALUES(30,'9301e4db5ad9be4b','FAILED','NOT_FOUND: AO3 has no such work: it was deleted, or never existed','2027-01-02 09:23:08.793521');
INSERT INTO "job_events" VALUES(31,'880da04304af6062','SUBMITTED','','2027-01-02 09:23:08.876347');
INSERT INTO "job_events" VALUES(32,'1d56d6d1bc7f68da','SUBMITTED','','2027-01-02 09:23:08.876347');
INSERT INTO "job_events" VALUES(33,'9eb4a10132da8691','SUBMITTED','','2027-01-02 09:23:08.886367');
INSERT INTO "job_events" VALUES(34,'1e58f0b24367c5b2','SUBMITTED','','2027-01-02 09:23:08.890686');
INSERT INTO "job_events" VALUES(35,'880da04304af6062','CANCELLED','','2027-01-02 09:23:08.900037');
INSERT INTO "job_events" VALUES(36,'1d56d6d1bc7f68da','CANCELLED','','2027-01-02 09:23:08.911692');
INSERT INTO "job_events" VALUES(37,'9eb4a10132da8691','CANCELLED','','2027-01-02 09:23:08.916432');
INSERT INTO "job_events" VALUES(38,'1e58f0b24367c5b2','CANCELLED','','2027-01-02 09:23:08.922351');
INSERT INTO "job_events" VALUES(39,'5d04d4696d65aadf','SUBMITTED','','2027-01-02 09:23:08.990779');
INSERT INTO "job_events" VALUES(40,'3ea498b05ec737a3','SUBMITTED','','2027-01-02 09:23:08.990779');
INSERT INTO "job_events" VALUES(41,'84ec7b8a31dddf65','SUBMITTED','','2027-01-02 09:23:08.998870');
INSERT INTO "job_events" VALUES(42,'9bb238baa4574d8a','SUBMITTED','','2027-01-02 09:23:09.002042');
INSERT INTO "job_events" VALUES(43,'5d04d4696d65aadf','STARTED','Attempt 1','2027-01-02 09:23:09.010951');
INSERT INTO "job_events" VALUES(44,'5d04d4696d65aadf','COMPLETED','/data/home/parts/5d04d4696d65aadf/done/4.zip','2027-01-02 09:23:09.016764');
INSERT INTO "job_events" VALUES(45,'874de616f299b2bb','SUBMITTED','','2027-01-02 09:23:09.022665');
INSERT INTO "job_events" VALUES(46,'874de616f299b2bb','STARTED','Attempt 1','2027-01-02 09:23:09.027492');
INSERT INTO "job_events" VALUES(47,'3ea498b05ec737a3','STARTED','Attempt 1','2027-01-02 09:23:09.027943');
INSERT INTO "job_events" VALUES(48,'84ec7b8a31dddf65','STARTED','Attempt 1','2027-01-02 09:23:09.028218');
INSERT INTO "job_events" VALUES(49,'9bb238baa4574d8a','STARTED','Attempt 1','2027-01-02 09:23:09.030468');
INSERT INTO "job_events" VALUES(50,'80bc39da4b0a59d3','SUBMITTED','','2027-01-02 09:23:09.093683');
INSERT INTO "job_events" VALUES(51,'fc00401aad8ebf62','SUBMITTED','','2027-01-02 09:23:09.093683');
INSERT INTO "job_events" VALUES(52,'7ec949397eb3fc23','SUBMITTED','','2027-01-02 09:23:09.103979');
INSERT INTO "job_events" VALUES(53,'0dec81e21c7f6a86','SUBMITTED','','2027-01-02 09:23:09.107076');
CREATE TABLE job_secrets (
	job_id TEXT NOT NULL, 
	data JSON NOT NULL, 
	PRIMARY KEY (job_id), 
	CONSTRAINT fk_job_secrets_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "job_secrets" VALUES('c1ad713b71da9b99','{"password": "saved", "passwords": ["saved"], "parts": {"54443b9d94ccaf76": {}}}');
INSERT INTO "job_secrets" VALUES('981e54b62cff8c9a','{"access": {"origin": "http://127.0.0.1:57053"}}');
INSERT INTO "job_secrets" VALUES('9301e4db5ad9be4b','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "cookies_file": null, "proxies": {}, "named_by": null}, "for_operator": false}');
INSERT INTO "job_secrets" VALUES('1d56d6d1bc7f68da','{"password": "saved", "passwords": ["saved"], "parts": {"880da04304af6062": {}}}');
INSERT INTO "job_secrets" VALUES('9eb4a10132da8691','{"access": {"origin": "http://127.0.0.1:57053"}}');
INSERT INTO "job_secrets" VALUES('1e58f0b24367c5b2','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "cookies_file": null, "proxies": {}, "named_by": null}, "for_operator": false}');
INSERT INTO "job_secrets" VALUES('3ea498b05ec737a3','{"password": "saved", "passwords": ["saved"], "parts": {"5d04d4696d65aadf": {}}}');
INSERT INTO "job_secrets" VALUES('84ec7b8a31dddf65','{"access": {"origin": "http://127.0.0.1:57053"}}');
INSERT INTO "job_secrets" VALUES('9bb238baa4574d8a','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "cookies_file": null, "proxies": {}, "named_by": null}, "for_operator": false}');
INSERT INTO "job_secrets" VALUES('fc00401aad8ebf62','{"password": "saved", "passwords": ["saved"], "parts": {"80bc39da4b0a59d3": {}}}');
INSERT INTO "job_secrets" VALUES('7ec949397eb3fc23','{"access": {"origin": "http://127.0.0.1:57053"}}');
INSERT INTO "job_secrets" VALUES('0dec81e21c7f6a86','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "cookies_file": null, "proxies": {}, "named_by": null}, "for_operator": false}');
CREATE TABLE jobs (
	seq INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	dedupe_key TEXT NOT NULL, 
	trace_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	work_directory TEXT NOT NULL, 
	url TEXT, 
	release_id TEXT, 
	release_asset_id TEXT, 
	target_directory TEXT, 
	trusted BOOLEAN NOT NULL, 
	needs_tidy BOOLEAN NOT NULL, 
	progress_percent INTEGER NOT NULL, 
	attempt INTEGER NOT NULL, 
	max_attempts INTEGER NOT NULL, 
	fence INTEGER NOT NULL, 
	bytes_done BIGINT NOT NULL, 
	bytes_total BIGINT, 
	bytes_per_second BIGINT, 
	sent_stamp BIGINT, 
	next_attempt_after DATETIME, 
	lease_expires_at DATETIME, 
	started_at DATETIME, 
	finished_at DATETIME, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME NOT NULL, 
	queued_at DATETIME NOT NULL, 
	note TEXT, 
	worker TEXT, 
	output TEXT, 
	error_code TEXT, 
	error_message TEXT, 
	result JSON NOT NULL, priority INTEGER DEFAULT '0' NOT NULL, turn BIGINT DEFAULT '0' NOT NULL, snoozes INTEGER DEFAULT '0' NOT NULL, host TEXT DEFAULT '' NOT NULL, paused BOOLEAN DEFAULT 0 NOT NULL, warnings JSON DEFAULT '[]' NOT NULL, parent_id TEXT, runtime TEXT, furthest_bytes BIGINT DEFAULT '0' NOT NULL, 
	PRIMARY KEY (seq), 
	CONSTRAINT uq_jobs_id UNIQUE (id)
);
INSERT INTO "jobs" VALUES(1,'fe6d0aba9e3b04ca','check','downloads','COMPLETED','check:b8830423c20f4567','d5f08ba7e608cfa6','Tides','/data/home/parts/fe6d0aba9e3b04ca','http://127.0.0.1:57053/feed',NULL,NULL,NULL,1,1,100,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2027-01-02 09:23:07.550584','2027-01-02 09:23:07.637658','2027-01-02 09:23:07.461663','2027-01-02 09:23:07.637658','2027-01-02 09:23:07.461663',NULL,'host/boot/1',NULL,NULL,NULL,'{"follow_id": "b8830423c20f4567", "new": 1, "titles": ["first"], "retried": 0, "skipped": 0, "upcoming": 0, "delayed": 0, "news": [], "is_quiet": false}',0,1798881787461663,0,'127.0.0.1:57053',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(2,'af222fd2568a4193','media','media','COMPLETED','media:f9d50ace2fc81289ebcd0890f51b528c','d5f08ba7e608cfa6','first','/data/home/parts/af222fd2568a4193','http://127.0.0.1:57053/first.mp3',NULL,NULL,'/data/out',1,1,100,1,3,2,3098,3098,NULL,NULL,NULL,NULL,'2027-01-02 09:23:07.649284','2027-01-02 09:23:07.714875','2027-01-02 09:23:07.628070','2027-01-02 09:23:07.714875','2027-01-02 09:23:07.628070',NULL,'host/boot/1','/data/out/Tides/first.mp3',NULL,NULL,'{"files": ["/data/out/Tides/first.mp3"], "sizes": [3233], "subtitles": [], "thumbnail": null, "extras": [], "source_type": "direct", "account": "127.0.0.1", "title": "first", "date": null, "description": null, "source_url": "http://127.0.0.1:57053/first.mp3", "post_id": "fa1d1195"}',0,1798881787628070,0,'127.0.0.1:57053',0,'[]','fe6d0aba9e3b04ca',NULL,0);
INSERT INTO "jobs" VALUES(3,'db49152cd975b980','download','downloads','COMPLETED','download:960424058141c0478c09a0507e725b2e','95c88dcad8aa5d35','1.zip','/data/home/parts/db49152cd975b980','http://127.0.0.1:57053/1.zip','r1','a','/data/out/r1/a',1,1,100,1,3,2,114,114,NULL,NULL,NULL,NULL,'2027-01-02 09:23:07.853451','2027-01-02 09:23:07.867914','2027-01-02 09:23:07.819193','2027-01-02 09:23:07.867914','2027-01-02 09:23:07.819193',NULL,'host/boot/1',NULL,NULL,NULL,'{"validators": {"size": 114, "etag": "\"6095c6eafb612700bdd211fa56c62ca7\"", "modified": null, "url_name": "1.zip"}, "size": 114, "digest": "xxh3:af4c4966c25ae21420d0bf54e060e3ec", "changed": true, "held": true}',0,1798881787819193,0,'127.0.0.1:57053',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(4,'012448fa27f32ab8','extract','extracts','COMPLETED','extract:b917156f1c62bc24d76404dea4da39af','95c88dcad8aa5d35','1.zip','/data/home/parts/012448fa27f32ab8',NULL,'r1','a','/data/out/r1/a',1,1,100,1,3,2,4,4,NULL,NULL,NULL,NULL,'2027-01-02 09:23:07.871582','2027-01-02 09:23:07.960286','2027-01-02 09:23:07.819193','2027-01-02 09:23:07.960286','2027-01-02 09:23:07.819193',NULL,'host/boot/1','/data/out/r1/a',NULL,NULL,'{"format": "zip", "engine": "standard library", "files": 1, "size": 4, "encoding": null, "encoding_guessed": false, "changed": true}',0,1798881787819194,0,'',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(5,'b4ba3cd6dfe78c01','media','media','COMPLETED','media:ccd3d35e728d6ccca3a5fb7ced3cb0a0','db66203f9ddc202c','1','/data/home/parts/b4ba3cd6dfe78c01','http://127.0.0.1:57053/1.mp4',NULL,NULL,'/data/out',1,1,100,1,3,2,13772,13772,NULL,NULL,NULL,NULL,'2027-01-02 09:23:08.001060','2027-01-02 09:23:08.113274','2027-01-02 09:23:07.834428','2027-01-02 09:23:08.113274','2027-01-02 09:23:07.834428',NULL,'host/boot/1','/data/out/127.0.0.1/1 [ce512e6e].mp4',NULL,NULL,'{"files": ["/data/out/127.0.0.1/1 [ce512e6e].mp4"], "sizes": [13772], "subtitles": [], "thumbnail": "/data/out/127.0.0.1/1 [ce512e6e].jpg", "extras": [], "source_type": "direct", "account": "127.0.0.1", "title": "1", "date": null, "description": null, "source_url": "http://127.0.0.1:57053/1.mp4", "post_id": null}',0,1798881787834428,0,'127.0.0.1:57053',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(6,'e328afc0b1ded3fd','fic','ao3','COMPLETED','fic:work:1','2f72f1c94b28c15b','A Work','/data/home/parts/e328afc0b1ded3fd','https://archiveofourown.org/works/1',NULL,NULL,NULL,0,1,100,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2027-01-02 09:23:08.136561','2027-01-02 09:23:08.154734','2027-01-02 09:23:07.840023','2027-01-02 09:23:08.154734','2027-01-02 09:23:07.840023',NULL,'host/boot/1',NULL,NULL,NULL,'{"id": 1, "title": "A Work", "authors": ["writer"], "rating": "Mature", "warnings": ["No Archive Warnings Apply"], "categories": ["Gen"], "fandoms": ["Original Work"], "relationships": [], "characters": [], "freeforms": [], "language": "English", "updated": "2024-05-31", "chapters_posted": 1, "chapters_total": 1, "complete": true, "words": 1200, "kudos": 0, "hits": 0, "bookmarks": 0, "comments": 0, "type": "work", "url": "https://archiveofourown.org/works/1", "summary": "It begins.", "anonymous": false, "restricted": false, "published": "2024-05-31", "series": [], "original_authors": []}',0,1798881787840023,0,'archiveofourown.org',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(7,'54443b9d94ccaf76','download','downloads','FAILED','download:c80259491dd740a35de3e69fc324be1d','4be6a2197b5175af','2.zip','/data/home/parts/54443b9d94ccaf76','http://127.0.0.1:57053/2.zip','r2','a','/data/out/r2/a',1,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2027-01-02 09:23:08.200249','2027-01-02 09:23:08.205340','2027-01-02 09:23:08.176057','2027-01-02 09:23:08.205340','2027-01-02 09:23:08.176057',NULL,'host/boot/1',NULL,'NOT_FOUND','http://127.0.0.1:57053/2.zip answered 404 Not Found','{}',0,1798881788176057,0,'127.0.0.1:57053',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(8,'c1ad713b71da9b99','extract','extracts','FAILED','extract:efec5e3e8672fdaf4f29eb53c63833a0','4be6a2197b5175af','2.zip','/data/home/parts/c1ad713b71da9b99',NULL,'r2','a','/data/out/r2/a',1,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2027-01-02 09:23:08.209511','2027-01-02 09:23:08.213449','2027-01-02 09:23:08.176057','2027-01-02 09:23:08.213449','2027-01-02 09:23:08.176057',NULL,'host/boot/1',NULL,'PART_FAILED','Cannot extract: 2.zip failed (http://127.0.0.1:57053/2.zip answered 404 Not Found)','{}',0,1798881788176058,0,'',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(9,'981e54b62cff8c9a','media','media','FAILED','media:3b407937647e676e1f5437381afcd928','d985de2bc06c724c','127.0.0.1:57053/2.mp4','/data/home/parts/981e54b62cff8c9a','http://127.0.0.1:57053/2.mp4',NULL,NULL,'/data/out',1,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2027-01-02 09:23:08.216521','2027-01-02 09:23:08.778849','2027-01-02 09:23:08.190188','2027-01-02 09:23:08.778849','2027-01-02 09:23:08.190188',NULL,'host/boot/1',NULL,'REMOVED','The post was removed, or never existed (the link answered 404)','{}',0,1798881788190188,0,'127.0.0.1:57053',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(10,'9301e4db5ad9be4b','fic','ao3','FAILED','fic:work:2','6c6208eb02804d52','https://archiveofourown.org/works/2','/data/home/parts/9301e4db5ad9be4b','https://archiveofourown.org/works/2',NULL,NULL,NULL,0,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2027-01-02 09:23:08.783234','2027-01-02 09:23:08.793521','2027-01-02 09:23:08.193318','2027-01-02 09:23:08.793521','2027-01-02 09:23:08.193318',NULL,'host/boot/1',NULL,'NOT_FOUND','AO3 has no such work: it was deleted, or never existed','{}',0,1798881788193318,0,'archiveofourown.org',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(11,'880da04304af6062','download','downloads','CANCELLED','download:e7634a7e9a9e6b18f3205ddf38d4935b','283315cb792dd1b1','3.zip','/data/home/parts/880da04304af6062','http://127.0.0.1:57053/3.zip','r3','a','/data/out/r3/a',1,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 09:23:08.900037','2027-01-02 09:23:08.876347','2027-01-02 09:23:08.900037','2027-01-02 09:23:08.876347',NULL,NULL,NULL,NULL,NULL,'{}',0,1798881788876347,0,'127.0.0.1:57053',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(12,'1d56d6d1bc7f68da','extract','extracts','CANCELLED','extract:28a83039e140a718e06dd83f8566cca1','283315cb792dd1b1','3.zip','/data/home/parts/1d56d6d1bc7f68da',NULL,'r3','a','/data/out/r3/a',1,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 09:23:08.911692','2027-01-02 09:23:08.876347','2027-01-02 09:23:08.911692','2027-01-02 09:23:08.876347',NULL,NULL,NULL,NULL,NULL,'{}',0,1798881788876348,0,'',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(13,'9eb4a10132da8691','media','media','CANCELLED','media:3167cc2f85161b194bb286a6c2fd753b','48e14ce47a359c94','127.0.0.1:57053/3.mp4','/data/home/parts/9eb4a10132da8691','http://127.0.0.1:57053/3.mp4',NULL,NULL,'/data/out',1,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 09:23:08.916432','2027-01-02 09:23:08.886367','2027-01-02 09:23:08.916432','2027-01-02 09:23:08.886367',NULL,NULL,NULL,NULL,NULL,'{}',0,1798881788886367,0,'127.0.0.1:57053',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(14,'1e58f0b24367c5b2','fic','ao3','CANCELLED','fic:work:3','ee377df4d24a61d8','https://archiveofourown.org/works/3','/data/home/parts/1e58f0b24367c5b2','https://archiveofourown.org/works/3',NULL,NULL,NULL,0,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 09:23:08.922351','2027-01-02 09:23:08.890686','2027-01-02 09:23:08.922351','2027-01-02 09:23:08.890686',NULL,NULL,NULL,NULL,NULL,'{}',0,1798881788890686,0,'archiveofourown.org',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(15,'5d04d4696d65aadf','download','downloads','COMPLETED','download:cdf72afa0848e36e72a0400ecf31465d','3e771a65878cb657','4.zip','/data/home/parts/5d04d4696d65aadf','http://127.0.0.1:57053/4.zip','r4','a','/data/out/r4/a',1,1,100,1,3,2,114,114,NULL,NULL,NULL,NULL,'2027-01-02 09:23:09.010951','2027-01-02 09:23:09.016764','2027-01-02 09:23:08.990779','2027-01-02 09:23:09.016764','2027-01-02 09:23:08.990779',NULL,'host/boot/1','/data/home/parts/5d04d4696d65aadf/done/4.zip',NULL,NULL,'{"validators": {"size": 114, "etag": "\"01321f950da4f53496ccc54d0b4d423e\"", "modified": null, "url_name": "4.zip"}, "size": 114, "digest": "xxh3:7eaa145bdcf3876ad752d766e8177c24", "changed": true, "held": true}',0,1798881788990779,0,'127.0.0.1:57053',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(16,'3ea498b05ec737a3','extract','extracts','IN_PROGRESS','extract:31f95c93231d0f7408eb9f3b407658be','3e771a65878cb657','4.zip','/data/home/parts/3ea498b05ec737a3',NULL,'r4','a','/data/out/r4/a',1,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2027-01-02 09:23:24.027943','2027-01-02 09:23:09.027943',NULL,'2027-01-02 09:23:08.990779','2027-01-02 09:23:09.027943','2027-01-02 09:23:08.990779',NULL,'host/boot/1',NULL,NULL,NULL,'{}',0,1798881788990780,0,'',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(17,'84ec7b8a31dddf65','media','media','IN_PROGRESS','media:d59e13aa1ffc14e9c5ccb5bb7e62858a','2380a47a87bf7350','127.0.0.1:57053/4.mp4','/data/home/parts/84ec7b8a31dddf65','http://127.0.0.1:57053/4.mp4',NULL,NULL,'/data/out',1,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2027-01-02 09:23:24.028218','2027-01-02 09:23:09.028218',NULL,'2027-01-02 09:23:08.998870','2027-01-02 09:23:09.028218','2027-01-02 09:23:08.998870',NULL,'host/boot/1',NULL,NULL,NULL,'{}',0,1798881788998870,0,'127.0.0.1:57053',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(18,'9bb238baa4574d8a','fic','ao3','IN_PROGRESS','fic:work:4','61e9a8e4ef57387c','https://archiveofourown.org/works/4','/data/home/parts/9bb238baa4574d8a','https://archiveofourown.org/works/4',NULL,NULL,NULL,0,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2027-01-02 09:23:24.030468','2027-01-02 09:23:09.030468',NULL,'2027-01-02 09:23:09.002042','2027-01-02 09:23:09.030468','2027-01-02 09:23:09.002042',NULL,'host/boot/1',NULL,NULL,NULL,'{}',0,1798881789002042,0,'archiveofourown.org',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(19,'874de616f299b2bb','download','downloads','IN_PROGRESS','download:71a88c6752cfad63bea3ea2f51de8d5c','b832ef5572b8a959','running.bin','/data/home/parts/874de616f299b2bb','http://127.0.0.1:57053/running.bin',NULL,NULL,'/data/out',1,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2027-01-02 09:23:24.027492','2027-01-02 09:23:09.027492',NULL,'2027-01-02 09:23:09.022665','2027-01-02 09:23:09.027492','2027-01-02 09:23:09.022665',NULL,'host/boot/1',NULL,NULL,NULL,'{}',0,1798881789022665,0,'127.0.0.1:57053',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(20,'80bc39da4b0a59d3','download','downloads','PENDING','download:a0985d21a709f557a9e62341131a9fa1','45370358f72e0275','5.zip','/data/home/parts/80bc39da4b0a59d3','http://127.0.0.1:57053/5.zip','r5','a','/data/out/r5/a',1,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 09:23:09.093683','2027-01-02 09:23:09.093683','2027-01-02 09:23:09.093683',NULL,NULL,NULL,NULL,NULL,'{}',0,1798881789093683,0,'127.0.0.1:57053',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(21,'fc00401aad8ebf62','extract','extracts','PENDING','extract:dffa364351b24609668fa748f184c6cc','45370358f72e0275','5.zip','/data/home/parts/fc00401aad8ebf62',NULL,'r5','a','/data/out/r5/a',1,0,0,0,3,0,0,NULL,NULL,0,NULL,NULL,NULL,NULL,'2027-01-02 09:23:09.093683','2027-01-02 09:23:09.093683','2027-01-02 09:23:09.093683',NULL,NULL,NULL,NULL,NULL,'{}',0,1798881789093684,0,'',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(22,'7ec949397eb3fc23','media','media','PENDING','media:53b1010c7603b034b2230e15aa5bb370','5e2823d90279a7b6','127.0.0.1:57053/5.mp4','/data/home/parts/7ec949397eb3fc23','http://127.0.0.1:57053/5.mp4',NULL,NULL,'/data/out',1,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 09:23:09.103979','2027-01-02 09:23:09.103979','2027-01-02 09:23:09.103979',NULL,NULL,NULL,NULL,NULL,'{}',0,1798881789103979,0,'127.0.0.1:57053',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(23,'0dec81e21c7f6a86','fic','ao3','PENDING','fic:work:5','a65924ef32f1845a','https://archiveofourown.org/works/5','/data/home/parts/0dec81e21c7f6a86','https://archiveofourown.org/works/5',NULL,NULL,NULL,0,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 09:23:09.107076','2027-01-02 09:23:09.107076','2027-01-02 09:23:09.107076',NULL,NULL,NULL,NULL,NULL,'{}',0,1798881789107076,0,'archiveofourown.org',0,'[]',NULL,NULL,0);
CREATE TABLE logins (
	site TEXT NOT NULL, 
	cookies JSON NOT NULL, 
	saved_at DATETIME NOT NULL, 
	expired_at DATETIME, 
	is_announced BOOLEAN NOT NULL, 
	PRIMARY KEY (site)
);
CREATE TABLE media_requests (
	job_id TEXT NOT NULL, 
	options JSON, listed JSON, 
	CONSTRAINT pk_media_requests PRIMARY KEY (job_id), 
	CONSTRAINT fk_media_requests_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "media_requests" VALUES('af222fd2568a4193','{"keep_both": true, "name": "{playlist}/{date} {title}"}','{"playlist": "Tides", "index": null, "reference": null, "referer": null, "depth": 0, "share": null, "item": {"title": "first", "date": null, "show": "Tides", "author": null, "summary": null, "image": null, "show_summary": null, "show_image": null, "key": "fa1d1195ddf079c1336d57468745d7b2", "number": 1, "number_in_day": null}, "is_enclosure": true}');
INSERT INTO "media_requests" VALUES('b4ba3cd6dfe78c01','{}','null');
INSERT INTO "media_requests" VALUES('981e54b62cff8c9a','{}','null');
INSERT INTO "media_requests" VALUES('9eb4a10132da8691','{}','null');
INSERT INTO "media_requests" VALUES('84ec7b8a31dddf65','{}','null');
INSERT INTO "media_requests" VALUES('7ec949397eb3fc23','{}','null');
CREATE TABLE name_claims (
	scope TEXT NOT NULL, 
	name TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	PRIMARY KEY (scope, name), 
	CONSTRAINT uq_name_claims_scope_owner UNIQUE (scope, owner)
);
INSERT INTO "name_claims" VALUES('scope:2f85684578d469796078b89dd5dbee6c','127.0.0.1','owner:1db29c74659ec07ea73d78374c28335b');
CREATE TABLE notice_group_checks (
	id TEXT NOT NULL, 
	trace_id TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE open_submissions (
	trace_id TEXT NOT NULL, 
	process TEXT, 
	seen_at DATETIME NOT NULL, 
	PRIMARY KEY (trace_id)
);
CREATE TABLE queue_holds (
	id INTEGER NOT NULL, 
	queue TEXT NOT NULL, 
	type TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	ends_at DATETIME, host TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "queue_holds" VALUES(1,'media','pause','The media queue is paused','2027-01-02 09:23:09.115117',NULL,NULL);
CREATE TABLE release_downloads (
	"key" TEXT NOT NULL, 
	release_seq INTEGER NOT NULL, 
	asset_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	piece_id TEXT, 
	PRIMARY KEY ("key", release_seq), 
	FOREIGN KEY(release_seq) REFERENCES releases (seq) ON DELETE CASCADE
);
INSERT INTO "release_downloads" VALUES('download:960424058141c0478c09a0507e725b2e',1,'a',0,'a242a9fc5d14387b');
INSERT INTO "release_downloads" VALUES('download:c80259491dd740a35de3e69fc324be1d',2,'a',0,NULL);
INSERT INTO "release_downloads" VALUES('download:e7634a7e9a9e6b18f3205ddf38d4935b',3,'a',0,NULL);
INSERT INTO "release_downloads" VALUES('download:cdf72afa0848e36e72a0400ecf31465d',4,'a',0,NULL);
INSERT INTO "release_downloads" VALUES('download:a0985d21a709f557a9e62341131a9fa1',5,'a',0,NULL);
CREATE TABLE release_links (
	path TEXT NOT NULL, 
	release_seq INTEGER NOT NULL, 
	target TEXT NOT NULL, 
	folders JSON NOT NULL, 
	PRIMARY KEY (path), 
	FOREIGN KEY(release_seq) REFERENCES releases (seq) ON DELETE CASCADE
);
CREATE TABLE release_pieces (
	id TEXT NOT NULL, 
	release_seq INTEGER NOT NULL, 
	asset_id TEXT NOT NULL, 
	asked_as TEXT, 
	position INTEGER NOT NULL, 
	sources JSON NOT NULL, 
	shape JSON NOT NULL, 
	job_id TEXT, 
	held_in TEXT, 
	file_count INTEGER NOT NULL, 
	size BIGINT NOT NULL, 
	inventory TEXT NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(release_seq) REFERENCES releases (seq) ON DELETE CASCADE
);
INSERT INTO "release_pieces" VALUES('a242a9fc5d14387b',1,'a',NULL,0,'{"download:960424058141c0478c09a0507e725b2e": {"job": "db49152cd975b980", "url": "http://127.0.0.1:57053/1.zip", "validators": {"size": 114, "etag": "\"6095c6eafb612700bdd211fa56c62ca7\"", "modified": null, "url_name": "1.zip"}}}','{"encoding": null, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null}','012448fa27f32ab8',NULL,1,4,'{"a":["folder",null],"a/\u00e9.txt":["4-18f6e97417734400-2520e4","982d9e3eb996f559e633f4d194def3761d909f5a3b647d1a851fead67c32c9d1"]}');
CREATE TABLE releases (
	seq INTEGER NOT NULL, 
	release_id TEXT NOT NULL, 
	folder TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	trusted BOOLEAN NOT NULL, 
	recipe JSON NOT NULL, 
	"update" JSON, 
	revision INTEGER NOT NULL, 
	is_switching BOOLEAN NOT NULL, 
	roots JSON NOT NULL, 
	is_enabled BOOLEAN NOT NULL, 
	installed_at DATETIME, 
	updated_at DATETIME NOT NULL, is_removing BOOLEAN DEFAULT 0 NOT NULL, previous JSON, previous_size BIGINT, rolled_back TEXT, 
	PRIMARY KEY (seq), 
	CONSTRAINT uq_releases_folder UNIQUE (folder), 
	CONSTRAINT uq_releases_origin UNIQUE (origin)
);
INSERT INTO "releases" VALUES(1,'r1','/data/out/r1','at:/data/out/r1',1,'{"assets": [{"id": "a", "urls": [{"url": "http://127.0.0.1:57053/1.zip", "size": null, "mirrors": []}]}], "links": [], "options": {"encoding": null, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null}, "extract": true, "named_by": null, "mod_id": null, "version": null, "dependencies": [], "mission_scripts": []}',NULL,1,0,'{}',0,'2027-01-02 09:23:07.966603','2027-01-02 09:23:07.966603',0,NULL,NULL,NULL);
INSERT INTO "releases" VALUES(2,'r2','/data/out/r2','at:/data/out/r2',1,'{"assets": [{"id": "a", "urls": [{"url": "http://127.0.0.1:57053/2.zip", "size": null, "mirrors": []}]}], "links": [], "options": {"encoding": null, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null}, "extract": true, "named_by": null, "mod_id": null, "version": null, "dependencies": [], "mission_scripts": []}',NULL,1,0,'{}',0,NULL,'2027-01-02 09:23:08.176057',0,NULL,NULL,NULL);
INSERT INTO "releases" VALUES(3,'r3','/data/out/r3','at:/data/out/r3',1,'{"assets": [{"id": "a", "urls": [{"url": "http://127.0.0.1:57053/3.zip", "size": null, "mirrors": []}]}], "links": [], "options": {"encoding": null, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null}, "extract": true, "named_by": null, "mod_id": null, "version": null, "dependencies": [], "mission_scripts": []}',NULL,1,0,'{}',0,NULL,'2027-01-02 09:23:08.876347',0,NULL,NULL,NULL);
INSERT INTO "releases" VALUES(4,'r4','/data/out/r4','at:/data/out/r4',1,'{"assets": [{"id": "a", "urls": [{"url": "http://127.0.0.1:57053/4.zip", "size": null, "mirrors": []}]}], "links": [], "options": {"encoding": null, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null}, "extract": true, "named_by": null, "mod_id": null, "version": null, "dependencies": [], "mission_scripts": []}',NULL,1,0,'{}',0,NULL,'2027-01-02 09:23:08.990779',0,NULL,NULL,NULL);
INSERT INTO "releases" VALUES(5,'r5','/data/out/r5','at:/data/out/r5',1,'{"assets": [{"id": "a", "urls": [{"url": "http://127.0.0.1:57053/5.zip", "size": null, "mirrors": []}]}], "links": [], "options": {"encoding": null, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null}, "extract": true, "named_by": null, "mod_id": null, "version": null, "dependencies": [], "mission_scripts": []}',NULL,1,0,'{}',0,NULL,'2027-01-02 09:23:09.093683',0,NULL,NULL,NULL);
CREATE TABLE saved_files (
	id INTEGER NOT NULL, 
	path TEXT NOT NULL, 
	source_id INTEGER NOT NULL, 
	stamp TEXT NOT NULL, 
	digest TEXT, 
	is_ours BOOLEAN NOT NULL, 
	is_current BOOLEAN NOT NULL, 
	words TEXT NOT NULL, 
	saved_at DATETIME NOT NULL, 
	PRIMARY KEY (id), 
	FOREIGN KEY(source_id) REFERENCES saved_sources (id) ON DELETE CASCADE
);
INSERT INTO "saved_files" VALUES(1,'/data/out/Tides/first.mp3',1,'3233-18f6e9747d442756-24c0dc','xxh3:9496d312097402a94b37b54c7d0f02e3',1,1,'tides first mp 3','2027-01-02 09:23:07.716993');
INSERT INTO "saved_files" VALUES(2,'/data/out/r1/a',2,'folder',NULL,1,1,'a r 1','2027-01-02 09:23:07.962534');
INSERT INTO "saved_files" VALUES(3,'/data/out/r1/a/é.txt',2,'4-18f6e97417734400-2520e4','982d9e3eb996f559e633f4d194def3761d909f5a3b647d1a851fead67c32c9d1',1,1,'a e txt r 1','2027-01-02 09:23:07.962534');
INSERT INTO "saved_files" VALUES(4,'/data/out/127.0.0.1/1 [ce512e6e].mp4',3,'13772-18f6e9748f9fdc4b-24c0e2','xxh3:15c6b8083af8692115ed4281d032937d',1,1,'127 0 1 ce 512 e 6 mp 4','2027-01-02 09:23:08.114471');
INSERT INTO "saved_files" VALUES(5,'/data/out/127.0.0.1/1 [ce512e6e].jpg',3,'2634-18f6e974955d3730-2a073f','xxh3:c1c431b451f55461a362f69b46e6dd4d',1,1,'127 0 1 ce 512 e 6 jpg','2027-01-02 09:23:08.114471');
CREATE TABLE saved_owners (
	job_id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	PRIMARY KEY (job_id, owner)
);
INSERT INTO "saved_owners" VALUES('af222fd2568a4193','check:b8830423c20f4567');
CREATE TABLE saved_sources (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	folder TEXT NOT NULL, 
	name TEXT, 
	url TEXT, 
	title TEXT, 
	collection TEXT, 
	details JSON NOT NULL, 
	job_id TEXT, 
	file_count INTEGER NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_saved_sources_key_folder UNIQUE ("key", folder)
);
INSERT INTO "saved_sources" VALUES(1,'media:f9d50ace2fc81289ebcd0890f51b528c','/data/out',NULL,'http://127.0.0.1:57053/first.mp3','first','Tides','{"link": "media:f9d50ace2fc81289ebcd0890f51b528c", "result": {"files": ["/data/out/Tides/first.mp3"], "sizes": [3233], "subtitles": [], "thumbnail": null, "extras": [], "source_type": "direct", "account": "127.0.0.1", "title": "first", "date": null, "description": null, "source_url": null, "post_id": "fa1d1195"}, "warnings": []}','af222fd2568a4193',1);
INSERT INTO "saved_sources" VALUES(2,'piece:a242a9fc5d14387b','/data/out/r1',NULL,'http://127.0.0.1:57053/1.zip',NULL,'r1','{}',NULL,2);
INSERT INTO "saved_sources" VALUES(3,'media:ccd3d35e728d6ccca3a5fb7ced3cb0a0','/data/out',NULL,'http://127.0.0.1:57053/1.mp4','1','127.0.0.1','{"link": "media:ccd3d35e728d6ccca3a5fb7ced3cb0a0", "result": {"files": ["/data/out/127.0.0.1/1 [ce512e6e].mp4"], "sizes": [13772], "subtitles": [], "thumbnail": "/data/out/127.0.0.1/1 [ce512e6e].jpg", "extras": [], "source_type": "direct", "account": "127.0.0.1", "title": "1", "date": null, "description": null, "source_url": null, "post_id": null}, "warnings": []}','b4ba3cd6dfe78c01',2);
INSERT INTO sqlite_master(type,name,tbl_name,rootpage,sql)VALUES('table','saved_words','saved_words',0,'CREATE VIRTUAL TABLE saved_words USING fts5(words, content=saved_files, content_rowid=id, detail=none, columnsize=0, prefix=''1 2 3 4 5 6'')');
CREATE TABLE 'saved_words_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO "saved_words_config" VALUES('version',4);
CREATE TABLE 'saved_words_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO "saved_words_data" VALUES(1,X'051D');
INSERT INTO "saved_words_data" VALUES(10,X'000000000105050005010101020101030101040101050101');
INSERT INTO "saved_words_data" VALUES(137438953473,X'0000006B02303301010566697273740101026D7001010574696465730100023133010101660101016D010101740100033266690101026D700101027469010004336669720101037469640100053466697273010104746964650100063566697273740101057469646573010404080508050404040605050706080709');
INSERT INTO "saved_words_data" VALUES(274877906945,X'0000001D02303102010161020101720200023131020101610201017202040404040504');
INSERT INTO "saved_words_data" VALUES(412316860417,X'0000003C0230310301016103010165030101720301037478740300023131030101610301016503010172030101740300033274780300043374787403040404040406050404040406');
INSERT INTO "saved_words_data" VALUES(549755813889,X'0000007002303004010131040202323704010134040103353132040101360401026365040101650401026D7004000231300401013104010134040101350401013604010163040101650401016D040003323132040102353104010263650401026D7004000433313237040103353132040404040504060405040505040404040404040605050507');
INSERT INTO "saved_words_data" VALUES(687194767361,X'0000006F023030050101310502023237050103353132050101360501026365050101650501036A7067050002313005010131050101350501013605010163050101650501016A050003323132050102353105010263650501026A70050004333132370501033531320501036A70670504040405060405040605040404040404060505050706');
CREATE TABLE 'saved_words_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO "saved_words_idx" VALUES(1,X'',2);
INSERT INTO "saved_words_idx" VALUES(2,X'',2);
INSERT INTO "saved_words_idx" VALUES(3,X'',2);
INSERT INTO "saved_words_idx" VALUES(4,X'',2);
INSERT INTO "saved_words_idx" VALUES(5,X'',2);
CREATE TABLE shared_folders (
	path TEXT NOT NULL, 
	machine TEXT NOT NULL, 
	anchor TEXT NOT NULL, 
	device TEXT NOT NULL, 
	inode TEXT NOT NULL, 
	marker TEXT, 
	verdicts JSON NOT NULL, 
	CONSTRAINT pk_shared_folders PRIMARY KEY (path)
);
CREATE TABLE webhook_messages (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	next_attempt_at DATETIME NOT NULL, 
	created_at DATETIME NOT NULL, target TEXT, error TEXT, delivered JSON DEFAULT '[]' NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "webhook_messages" VALUES('msg_e673f91f48264a10aec19881','{"type": "job.finished", "timestamp": "2027-01-02T09:23:07.637658+00:00", "job": {"id": "fe6d0aba9e3b04ca", "kind": "check", "status": "COMPLETED", "name": "Tides", "url": "http://127.0.0.1:57053/feed", "release_id": null, "asset_id": null, "queue": "downloads", "trace_id": "d5f08ba7e608cfa6", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": ["af222fd2568a4193"], "output": null, "error": null, "warnings": [], "result": {"follow_id": "b8830423c20f4567", "new": 1, "titles": ["first"], "retried": 0, "skipped": 0, "upcoming": 0, "delayed": 0, "news": [], "is_quiet": false}, "created_at": "2027-01-02T09:23:07.461663Z", "updated_at": "2027-01-02T09:23:07.637658Z", "started_at": "2027-01-02T09:23:07.550584Z", "finished_at": "2027-01-02T09:23:07.637658Z"}}',0,'2027-01-02 09:23:07.637658','2027-01-02 09:23:07.637658',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_602a879ba9b67e14a8ac48af','{"type": "job.finished", "timestamp": "2027-01-02T09:23:07.714875+00:00", "job": {"id": "af222fd2568a4193", "kind": "media", "status": "COMPLETED", "name": "first", "url": "http://127.0.0.1:57053/first.mp3", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "d5f08ba7e608cfa6", "parent_id": "fe6d0aba9e3b04ca", "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 3098, "bytes_total": 3098, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": "/data/out/Tides/first.mp3", "error": null, "warnings": [], "result": {"files": ["/data/out/Tides/first.mp3"], "sizes": [3233], "subtitles": [], "thumbnail": null, "extras": [], "source_type": "direct", "account": "127.0.0.1", "title": "first", "date": null, "description": null, "source_url": "http://127.0.0.1:57053/first.mp3", "post_id": "fa1d1195"}, "created_at": "2027-01-02T09:23:07.628070Z", "updated_at": "2027-01-02T09:23:07.714875Z", "started_at": "2027-01-02T09:23:07.649284Z", "finished_at": "2027-01-02T09:23:07.714875Z"}}',0,'2027-01-02 09:23:07.714875','2027-01-02 09:23:07.714875',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_169b1f196653b325cb41dc41','{"type": "job.finished", "timestamp": "2027-01-02T09:23:07.867914+00:00", "job": {"id": "db49152cd975b980", "kind": "download", "status": "COMPLETED", "name": "1.zip", "url": "http://127.0.0.1:57053/1.zip", "release_id": "r1", "asset_id": "a", "queue": "downloads", "trace_id": "95c88dcad8aa5d35", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 114, "bytes_total": 114, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": "/data/home/parts/db49152cd975b980/done/1.zip", "error": null, "warnings": [], "result": {"validators": {"size": 114, "etag": "\"6095c6eafb612700bdd211fa56c62ca7\"", "modified": null, "url_name": "1.zip"}, "size": 114, "digest": "xxh3:af4c4966c25ae21420d0bf54e060e3ec", "changed": true, "held": true}, "created_at": "2027-01-02T09:23:07.819193Z", "updated_at": "2027-01-02T09:23:07.867914Z", "started_at": "2027-01-02T09:23:07.853451Z", "finished_at": "2027-01-02T09:23:07.867914Z"}}',0,'2027-01-02 09:23:07.867914','2027-01-02 09:23:07.867914',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_ae7796917b94f3162f21354a','{"type": "job.finished", "timestamp": "2027-01-02T09:23:07.960286+00:00", "job": {"id": "012448fa27f32ab8", "kind": "extract", "status": "COMPLETED", "name": "1.zip", "url": null, "release_id": "r1", "asset_id": "a", "queue": "extracts", "trace_id": "95c88dcad8aa5d35", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 4, "bytes_total": 4, "bytes_per_second": null, "note": null, "waiting": null, "parts": ["db49152cd975b980"], "children": [], "output": "/data/out/r1/a", "error": null, "warnings": [], "result": {"format": "zip", "engine": "standard library", "files": 1, "size": 4, "encoding": null, "encoding_guessed": false, "changed": true}, "created_at": "2027-01-02T09:23:07.819193Z", "updated_at": "2027-01-02T09:23:07.960286Z", "started_at": "2027-01-02T09:23:07.871582Z", "finished_at": "2027-01-02T09:23:07.960286Z"}}',0,'2027-01-02 09:23:07.960286','2027-01-02 09:23:07.960286',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_1a5cb913b03199eea92d4d25','{"type": "job.finished", "timestamp": "2027-01-02T09:23:08.113274+00:00", "job": {"id": "b4ba3cd6dfe78c01", "kind": "media", "status": "COMPLETED", "name": "1", "url": "http://127.0.0.1:57053/1.mp4", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "db66203f9ddc202c", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 13772, "bytes_total": 13772, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": "/data/out/127.0.0.1/1 [ce512e6e].mp4", "error": null, "warnings": [], "result": {"files": ["/data/out/127.0.0.1/1 [ce512e6e].mp4"], "sizes": [13772], "subtitles": [], "thumbnail": "/data/out/127.0.0.1/1 [ce512e6e].jpg", "extras": [], "source_type": "direct", "account": "127.0.0.1", "title": "1", "date": null, "description": null, "source_url": "http://127.0.0.1:57053/1.mp4", "post_id": null}, "created_at": "2027-01-02T09:23:07.834428Z", "updated_at": "2027-01-02T09:23:08.113274Z", "started_at": "2027-01-02T09:23:08.001060Z", "finished_at": "2027-01-02T09:23:08.113274Z"}}',0,'2027-01-02 09:23:08.113274','2027-01-02 09:23:08.113274',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_2fd1727733b7daa78c19176b','{"type": "job.finished", "timestamp": "2027-01-02T09:23:08.154734+00:00", "job": {"id": "e328afc0b1ded3fd", "kind": "fic", "status": "COMPLETED", "name": "A Work", "url": "https://archiveofourown.org/works/1", "release_id": null, "asset_id": null, "queue": "ao3", "trace_id": "2f72f1c94b28c15b", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": null, "warnings": [], "result": {"id": 1, "title": "A Work", "authors": ["writer"], "rating": "Mature", "warnings": ["No Archive Warnings Apply"], "categories": ["Gen"], "fandoms": ["Original Work"], "relationships": [], "characters": [], "freeforms": [], "language": "English", "updated": "2024-05-31", "chapters_posted": 1, "chapters_total": 1, "complete": true, "words": 1200, "kudos": 0, "hits": 0, "bookmarks": 0, "comments": 0, "type": "work", "url": "https://archiveofourown.org/works/1", "summary": "It begins.", "anonymous": false, "restricted": false, "published": "2024-05-31", "series": [], "original_authors": []}, "created_at": "2027-01-02T09:23:07.840023Z", "updated_at": "2027-01-02T09:23:08.154734Z", "started_at": "2027-01-02T09:23:08.136561Z", "finished_at": "2027-01-02T09:23:08.154734Z"}}',0,'2027-01-02 09:23:08.154734','2027-01-02 09:23:08.154734',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_71a2dd502d6bf76a7b25d693','{"type": "job.finished", "timestamp": "2027-01-02T09:23:08.205340+00:00", "job": {"id": "54443b9d94ccaf76", "kind": "download", "status": "FAILED", "name": "2.zip", "url": "http://127.0.0.1:57053/2.zip", "release_id": "r2", "asset_id": "a", "queue": "downloads", "trace_id": "4be6a2197b5175af", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": {"code": "NOT_FOUND", "message": "http://127.0.0.1:57053/2.zip answered 404 Not Found"}, "warnings": [], "result": {}, "created_at": "2027-01-02T09:23:08.176057Z", "updated_at": "2027-01-02T09:23:08.205340Z", "started_at": "2027-01-02T09:23:08.200249Z", "finished_at": "2027-01-02T09:23:08.205340Z"}}',0,'2027-01-02 09:23:08.205340','2027-01-02 09:23:08.205340',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_69f182abef7353aed97de4a2','{"type": "job.finished", "timestamp": "2027-01-02T09:23:08.213449+00:00", "job": {"id": "c1ad713b71da9b99", "kind": "extract", "status": "FAILED", "name": "2.zip", "url": null, "release_id": "r2", "asset_id": "a", "queue": "extracts", "trace_id": "4be6a2197b5175af", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": ["54443b9d94ccaf76"], "children": [], "output": null, "error": {"code": "PART_FAILED", "message": "Cannot extract: 2.zip failed (http://127.0.0.1:57053/2.zip answered 404 Not Found)"}, "warnings": [], "result": {}, "created_at": "2027-01-02T09:23:08.176057Z", "updated_at": "2027-01-02T09:23:08.213449Z", "started_at": "2027-01-02T09:23:08.209511Z", "finished_at": "2027-01-02T09:23:08.213449Z"}}',0,'2027-01-02 09:23:08.213449','2027-01-02 09:23:08.213449',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_f0b98a33936c4b00b015c545','{"type": "job.finished", "timestamp": "2027-01-02T09:23:08.778849+00:00", "job": {"id": "981e54b62cff8c9a", "kind": "media", "status": "FAILED", "name": "127.0.0.1:57053/2.mp4", "url": "http://127.0.0.1:57053/2.mp4", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "d985de2bc06c724c", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": {"code": "REMOVED", "message": "The post was removed, or never existed (the link answered 404)"}, "warnings": [], "result": {}, "created_at": "2027-01-02T09:23:08.190188Z", "updated_at": "2027-01-02T09:23:08.778849Z", "started_at": "2027-01-02T09:23:08.216521Z", "finished_at": "2027-01-02T09:23:08.778849Z"}}',0,'2027-01-02 09:23:08.778849','2027-01-02 09:23:08.778849',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_48ef80305d59abfa9eecf8c2','{"type": "job.finished", "timestamp": "2027-01-02T09:23:08.793521+00:00", "job": {"id": "9301e4db5ad9be4b", "kind": "fic", "status": "FAILED", "name": "https://archiveofourown.org/works/2", "url": "https://archiveofourown.org/works/2", "release_id": null, "asset_id": null, "queue": "ao3", "trace_id": "6c6208eb02804d52", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": {"code": "NOT_FOUND", "message": "AO3 has no such work: it was deleted, or never existed"}, "warnings": [], "result": {}, "created_at": "2027-01-02T09:23:08.193318Z", "updated_at": "2027-01-02T09:23:08.793521Z", "started_at": "2027-01-02T09:23:08.783234Z", "finished_at": "2027-01-02T09:23:08.793521Z"}}',0,'2027-01-02 09:23:08.793521','2027-01-02 09:23:08.793521',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_02f129bf4c1214b4adc4a765','{"type": "job.finished", "timestamp": "2027-01-02T09:23:08.900037+00:00", "job": {"id": "880da04304af6062", "kind": "download", "status": "CANCELLED", "name": "3.zip", "url": "http://127.0.0.1:57053/3.zip", "release_id": "r3", "asset_id": "a", "queue": "downloads", "trace_id": "283315cb792dd1b1", "parent_id": null, "priority": 0, "paused": false, "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": null, "warnings": [], "result": {}, "created_at": "2027-01-02T09:23:08.876347Z", "updated_at": "2027-01-02T09:23:08.900037Z", "started_at": null, "finished_at": "2027-01-02T09:23:08.900037Z"}}',0,'2027-01-02 09:23:08.900037','2027-01-02 09:23:08.900037',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_b51003602f3479b360a7d3b4','{"type": "job.finished", "timestamp": "2027-01-02T09:23:08.911692+00:00", "job": {"id": "1d56d6d1bc7f68da", "kind": "extract", "status": "CANCELLED", "name": "3.zip", "url": null, "release_id": "r3", "asset_id": "a", "queue": "extracts", "trace_id": "283315cb792dd1b1", "parent_id": null, "priority": 0, "paused": false, "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": null, "warnings": [], "result": {}, "created_at": "2027-01-02T09:23:08.876347Z", "updated_at": "2027-01-02T09:23:08.911692Z", "started_at": null, "finished_at": "2027-01-02T09:23:08.911692Z"}}',0,'2027-01-02 09:23:08.911692','2027-01-02 09:23:08.911692',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_83f76ffa490f7e163f143386','{"type": "job.finished", "timestamp": "2027-01-02T09:23:08.916432+00:00", "job": {"id": "9eb4a10132da8691", "kind": "media", "status": "CANCELLED", "name": "127.0.0.1:57053/3.mp4", "url": "http://127.0.0.1:57053/3.mp4", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "48e14ce47a359c94", "parent_id": null, "priority": 0, "paused": false, "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": null, "warnings": [], "result": {}, "created_at": "2027-01-02T09:23:08.886367Z", "updated_at": "2027-01-02T09:23:08.916432Z", "started_at": null, "finished_at": "2027-01-02T09:23:08.916432Z"}}',0,'2027-01-02 09:23:08.916432','2027-01-02 09:23:08.916432',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_24e9b4a8a375b1f1a3e108f9','{"type": "job.finished", "timestamp": "2027-01-02T09:23:08.922351+00:00", "job": {"id": "1e58f0b24367c5b2", "kind": "fic", "status": "CANCELLED", "name": "https://archiveofourown.org/works/3", "url": "https://archiveofourown.org/works/3", "release_id": null, "asset_id": null, "queue": "ao3", "trace_id": "ee377df4d24a61d8", "parent_id": null, "priority": 0, "paused": false, "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": null, "warnings": [], "result": {}, "created_at": "2027-01-02T09:23:08.890686Z", "updated_at": "2027-01-02T09:23:08.922351Z", "started_at": null, "finished_at": "2027-01-02T09:23:08.922351Z"}}',0,'2027-01-02 09:23:08.922351','2027-01-02 09:23:08.922351',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_7ea2ed2b16df4597e473b951','{"type": "job.finished", "timestamp": "2027-01-02T09:23:09.016764+00:00", "job": {"id": "5d04d4696d65aadf", "kind": "download", "status": "COMPLETED", "name": "4.zip", "url": "http://127.0.0.1:57053/4.zip", "release_id": "r4", "asset_id": "a", "queue": "downloads", "trace_id": "3e771a65878cb657", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 114, "bytes_total": 114, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": "/data/home/parts/5d04d4696d65aadf/done/4.zip", "error": null, "warnings": [], "result": {"validators": {"size": 114, "etag": "\"01321f950da4f53496ccc54d0b4d423e\"", "modified": null, "url_name": "4.zip"}, "size": 114, "digest": "xxh3:7eaa145bdcf3876ad752d766e8177c24", "changed": true, "held": true}, "created_at": "2027-01-02T09:23:08.990779Z", "updated_at": "2027-01-02T09:23:09.016764Z", "started_at": "2027-01-02T09:23:09.010951Z", "finished_at": "2027-01-02T09:23:09.016764Z"}}',0,'2027-01-02 09:23:09.016764','2027-01-02 09:23:09.016764',NULL,NULL,'[]');
CREATE TABLE webhook_release_checks (
	id TEXT NOT NULL, 
	release_id TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "webhook_release_checks" VALUES('33c24f26b0a88791e54211bf','r1');
INSERT INTO "webhook_release_checks" VALUES('b80d98ef9a8e3cc3c34168e7','r1');
INSERT INTO "webhook_release_checks" VALUES('d91357a367eb79f4262b9574','r2');
INSERT INTO "webhook_release_checks" VALUES('b3707f4088cd46bf2c19fd83','r2');
INSERT INTO "webhook_release_checks" VALUES('f73fe1fff656d7c4a489e694','r3');
INSERT INTO "webhook_release_checks" VALUES('4721aa8d0b94b200febe4f60','r3');
INSERT INTO "webhook_release_checks" VALUES('2a2bcf58473aade07cfa5d8d','r4');
CREATE UNIQUE INDEX uq_jobs_live_dedupe_key ON jobs (dedupe_key) WHERE status IN ('PENDING', 'IN_PROGRESS');
CREATE INDEX ix_jobs_status_queue_sent_stamp ON jobs (status, queue, sent_stamp);
CREATE INDEX ix_jobs_status_seq ON jobs (status, seq);
CREATE INDEX ix_jobs_kind_seq ON jobs (kind, seq);
CREATE INDEX ix_jobs_dedupe_key ON jobs (dedupe_key);
CREATE INDEX ix_jobs_release_id ON jobs (release_id);
CREATE INDEX ix_jobs_needs_tidy ON jobs (needs_tidy);
CREATE INDEX ix_jobs_updated_at ON jobs (updated_at);
CREATE INDEX ix_job_events_job_id ON job_events (job_id);
CREATE INDEX ix_extract_download_join_download_job_id ON extract_download_join (download_job_id);
CREATE INDEX ix_queue_holds_queue_ends_at ON queue_holds (queue, ends_at);
CREATE INDEX ix_fic_subscribers_job_id ON fic_subscribers (job_id);
CREATE INDEX ix_fic_subscribers_review_id ON fic_subscribers (review_id);
CREATE INDEX ix_fic_subscribers_server_id ON fic_subscribers (server_id);
CREATE INDEX ix_fic_notices_subject ON fic_notices (subject);
CREATE INDEX ix_webhook_messages_next_attempt_at ON webhook_messages (next_attempt_at);
CREATE INDEX ix_jobs_trace_id ON jobs (trace_id);
CREATE INDEX ix_jobs_parent_id ON jobs (parent_id);
CREATE INDEX ix_jobs_host_started_at ON jobs (host, started_at);
CREATE INDEX ix_jobs_status_finished_at_seq ON jobs (status, finished_at, seq);
CREATE INDEX ix_jobs_kind_status_finished_at_seq ON jobs (kind, status, finished_at, seq);
CREATE INDEX ix_jobs_line ON jobs (queue, priority, host, turn, seq) WHERE status = 'PENDING' AND sent_stamp IS NULL AND next_attempt_after IS NULL AND NOT paused;
CREATE INDEX ix_jobs_delayed ON jobs (next_attempt_after) WHERE next_attempt_after IS NOT NULL;
CREATE INDEX ix_job_children_child_id ON job_children (child_id);
CREATE INDEX ix_downloads_place_submission ON downloads (place, submission);
CREATE INDEX ix_fic_notes_user_id ON fic_notes (user_id);
CREATE INDEX ix_fic_channels_server_id ON fic_channels (server_id);
CREATE INDEX ix_fic_refreshes_job_id ON fic_refreshes (job_id);
CREATE INDEX ix_fic_indexed_server_id ON fic_indexed (server_id);
CREATE INDEX ix_fic_searches_created_at ON fic_searches (created_at);
CREATE INDEX ix_follows_next_check_at ON follows (next_check_at);
CREATE INDEX ix_followers_name ON followers (name);
CREATE INDEX ix_follow_items_follow_id_round ON follow_items (follow_id, round);
CREATE INDEX ix_follow_debts_job_id ON follow_debts (job_id);
CREATE INDEX ix_notice_group_checks_trace_id ON notice_group_checks (trace_id);
CREATE INDEX ix_releases_release_id ON releases (release_id);
CREATE INDEX ix_release_pieces_release_seq_asked_as ON release_pieces (release_seq, asked_as);
CREATE INDEX ix_release_downloads_release_seq_piece_id ON release_downloads (release_seq, piece_id);
CREATE INDEX ix_release_links_release_seq ON release_links (release_seq);
CREATE INDEX ix_folder_writers_job_id ON folder_writers (job_id);
CREATE INDEX ix_saved_sources_folder ON saved_sources (folder);
CREATE INDEX ix_saved_sources_job_id ON saved_sources (job_id);
CREATE INDEX ix_saved_files_source_id ON saved_files (source_id);
CREATE INDEX ix_saved_files_path ON saved_files (path);
CREATE INDEX ix_fic_recs_refresh_at ON fic_recs (refresh_at);
CREATE INDEX ix_fic_cards_rec_id ON fic_cards (rec_id);
CREATE INDEX ix_follows_cleanups_asked ON follows (cleanups_asked);
CREATE VIEW download_queue AS SELECT j.id, j.release_id, j.release_asset_id, j.target_directory, j.status,
    j.progress_percent, j.attempt, j.max_attempts, j.next_attempt_after, j.created_at, j.url FROM jobs j WHERE j.kind = 'download';
CREATE VIEW extract_queue AS SELECT j.id, j.release_id, j.release_asset_id, j.target_directory, j.status,
    j.progress_percent, j.attempt, j.max_attempts, j.next_attempt_after, j.created_at, e.archive_path FROM jobs j JOIN extracts e ON e.job_id = j.id;
CREATE TRIGGER saved_words_add AFTER INSERT ON saved_files BEGIN INSERT INTO saved_words (rowid, words) VALUES (new.id, new.words); END;
CREATE TRIGGER saved_words_drop AFTER DELETE ON saved_files BEGIN INSERT INTO saved_words (saved_words, rowid, words) VALUES ('delete', old.id, old.words); END;
PRAGMA writable_schema=OFF;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('fic_recs',1);
INSERT INTO "sqlite_sequence" VALUES('fic_notices',3);
COMMIT;
