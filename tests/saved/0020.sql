BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0020');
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
INSERT INTO "downloads" VALUES('91bcb94f35135dd0','part','4b1e8580afc3bbbf',NULL,'{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}','{}','null','{}','a04768fd2e609346','f340201b670bd9a257f51e4b',0,1);
INSERT INTO "downloads" VALUES('a14ee630ae30d2a3','part','e3a521431d59fdd9',NULL,'{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}','{}','null','{}','09d33cbdce8b70a6','bb7c9d5cbd7280762d3f545a',0,1);
INSERT INTO "downloads" VALUES('c4d02b3bb45c96b6','part','c82e757674aa4dc3',NULL,'{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}','{}','null','{}','deed9f230b181b07','4105c078862495e7d886260c',0,1);
INSERT INTO "downloads" VALUES('80f6da3f1c63bf0b','part','0bc11e892c4bea38',NULL,'{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}','{}','null','{}','2afcbf77a555314e','a6c78525386d51de992fff2e',0,1);
INSERT INTO "downloads" VALUES('0fe6cbcafbd5245b','undecided',NULL,NULL,'{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": true, "title": null, "show": null}','{}','null','{"may_stand": true}','6b57969f4d319d61','fd25a1b39db494a58f2253bf',0,0);
INSERT INTO "downloads" VALUES('6dc196782932db16','part','0a9fe9181bb02c4f',NULL,'{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}','{}','null','{}','16bd208db1379408','69886813abca6ef56d64f3ff',0,1);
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
INSERT INTO "extract_download_join" VALUES(1,'4b1e8580afc3bbbf','91bcb94f35135dd0');
INSERT INTO "extract_download_join" VALUES(2,'e3a521431d59fdd9','a14ee630ae30d2a3');
INSERT INTO "extract_download_join" VALUES(3,'0bc11e892c4bea38','80f6da3f1c63bf0b');
INSERT INTO "extract_download_join" VALUES(4,'0a9fe9181bb02c4f','6dc196782932db16');
CREATE TABLE extracts (
	job_id TEXT NOT NULL, 
	archive_path TEXT NOT NULL, 
	by_path BOOLEAN NOT NULL, 
	part_ids JSON NOT NULL, 
	options JSON NOT NULL, 
	PRIMARY KEY (job_id), 
	CONSTRAINT fk_extracts_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "extracts" VALUES('4b1e8580afc3bbbf','/data/home/parts/91bcb94f35135dd0/done/1.zip',0,'["91bcb94f35135dd0"]','{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}');
INSERT INTO "extracts" VALUES('e3a521431d59fdd9','/data/home/parts/a14ee630ae30d2a3/done/2.zip',0,'["a14ee630ae30d2a3"]','{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}');
INSERT INTO "extracts" VALUES('c82e757674aa4dc3','/data/home/parts/c4d02b3bb45c96b6/done/3.zip',0,'["c4d02b3bb45c96b6"]','{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}');
INSERT INTO "extracts" VALUES('0bc11e892c4bea38','/data/home/parts/80f6da3f1c63bf0b/done/4.zip',0,'["80f6da3f1c63bf0b"]','{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}');
INSERT INTO "extracts" VALUES('0a9fe9181bb02c4f','/data/home/parts/6dc196782932db16/done/5.zip',0,'["6dc196782932db16"]','{"overwrite": false, "keep_both": false, "limit_rate": null, "encoding": null, "refresh": false, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null, "own_folder": false, "title": null, "show": null}');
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
INSERT INTO "fic_discord_only_jobs" VALUES('bc2e6f59c2f5fc40');
INSERT INTO "fic_discord_only_jobs" VALUES('35b1cf7825012013');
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
INSERT INTO "fic_indexed" VALUES(1,1,'Mature',3,1200,1,1,0,'2027-01-02 12:42:18.793021');
CREATE TABLE "fic_notes" (
	id INTEGER NOT NULL, 
	rec_id INTEGER NOT NULL, 
	user_id BIGINT, 
	user_name TEXT NOT NULL, 
	text TEXT NOT NULL, 
	tags JSON NOT NULL, imported_as TEXT, details JSON DEFAULT '{}' NOT NULL, overrides BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_fic_notes PRIMARY KEY (id), 
	CONSTRAINT fk_fic_notes_rec_id FOREIGN KEY(rec_id) REFERENCES fic_recs (id) ON DELETE CASCADE, 
	CONSTRAINT uq_fic_notes_rec_id_user_id UNIQUE (rec_id, user_id)
);
INSERT INTO "fic_notes" VALUES(1,1,1,'member1','A note','[]',NULL,'{}',0);
CREATE TABLE fic_notices (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	subject TEXT NOT NULL, 
	nonce TEXT NOT NULL, 
	body JSON NOT NULL, 
	tries INTEGER NOT NULL, 
	due_at DATETIME NOT NULL
, first_tried_at DATETIME);
INSERT INTO "fic_notices" VALUES(1,'reply:1000','de94b37fb8d2d72381ed','{"server_id": 1, "user_id": 1, "channel_id": 5, "message_id": 1000, "parent_id": null, "token": null, "to": "member", "state": "done", "url": "https://archiveofourown.org/works/1", "rec_id": 1, "text": "", "alert": false, "recommends": true}',0,'2000-01-01 00:00:00.000000',NULL);
INSERT INTO "fic_notices" VALUES(2,'reply:1001','56b09c595ece21915013','{"server_id": 1, "user_id": 1, "channel_id": 5, "message_id": 1001, "parent_id": null, "token": null, "to": "member", "state": "error", "url": "https://archiveofourown.org/works/2", "rec_id": null, "text": "AO3 has no such work: it was deleted, or never existed.", "alert": true, "recommends": true}',0,'2000-01-01 00:00:00.000000',NULL);
INSERT INTO "fic_notices" VALUES(3,'reply:1002','fc8ecaf040b0d772de42','{"server_id": 1, "user_id": 1, "channel_id": 5, "message_id": 1002, "parent_id": null, "token": null, "to": "member", "state": "error", "url": "https://archiveofourown.org/works/3", "rec_id": null, "text": "The fetch was cancelled.", "alert": true, "recommends": true}',0,'2000-01-01 00:00:00.000000',NULL);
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
INSERT INTO "fic_recs" VALUES(1,1,'work:1','{"type": "work", "url": "https://archiveofourown.org/works/1", "id": 1, "title": "A Work", "authors": ["writer"], "original_authors": [], "anonymous": false, "summary": "It begins.", "restricted": false, "rating": "Mature", "warnings": ["No Archive Warnings Apply"], "categories": ["Gen"], "fandoms": ["Original Work"], "relationships": [], "characters": [], "freeforms": [], "language": "English", "published": "2024-05-31", "updated": "2024-05-31", "chapters_posted": 1, "chapters_total": 1, "complete": true, "words": 1200, "kudos": 0, "hits": 0, "bookmarks": 0, "comments": 0, "series": []}','{}','2027-01-02 12:42:18.793021',NULL,'{}',0,'2027-04-02 12:42:18.793021');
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
INSERT INTO "fic_subscribers" VALUES(1,'bc2e6f59c2f5fc40',NULL,1,1,'member1',5,1003,'work:4','https://archiveofourown.org/works/4','{"note": "A note", "tags": null, "manual": {"title": null, "authors": null, "summary": null, "rating": null, "words": null}, "by_mod": false}',0,'2027-01-02 12:42:19.483016',NULL,NULL,0);
INSERT INTO "fic_subscribers" VALUES(2,'35b1cf7825012013',NULL,1,1,'member1',5,1004,'work:5','https://archiveofourown.org/works/5','{"note": "A note", "tags": null, "manual": {"title": null, "authors": null, "summary": null, "rating": null, "words": null}, "by_mod": false}',0,'2027-01-02 12:42:19.590458',NULL,NULL,0);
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
INSERT INTO "follow_items" VALUES('f6ff95ec96176d1b','4c660980817f52e3506fc25496e8935b','bce011412dc8efbf41ca7d2ceaae3971','first',1,1,'{"guid": "864de00da5229011", "title": "864de00da5229011", "address": "bce011412dc8efbf", "path": "bce011412dc8efbf", "name": "67ff1cba91f4fb54"}','SAVED',0,NULL,1,NULL,'2027-01-02 12:42:18.353782','{"f0461d155c3b026e": "media:1cd85fbef1501e3b2bcdfb28657ecafb"}');
CREATE TABLE followers (
	follow_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	PRIMARY KEY (follow_id, name), 
	FOREIGN KEY(follow_id) REFERENCES follows (id) ON DELETE CASCADE
);
INSERT INTO "followers" VALUES('f6ff95ec96176d1b','operator');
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
INSERT INTO "follows" VALUES('f6ff95ec96176d1b','follow:0364efa54208a643593471488a691bc0','http://127.0.0.1:41703/feed','/data/out','feed',0,'Tides',1,0,'{}','{"access": {"origin": "http://127.0.0.1:41703"}, "options": {}}',0,'{"validators": {"etag": "\"6f492c784eaa1d619f7b424c7b5fdcc4\"", "size": 386}, "digest": "94ac006d8da465faab0fff8d640e3651f2dce3e97b6e69c25cd6aa8ffc536386", "is_whole": true}',21600.0,'2027-01-02 18:59:17.410375',NULL,1,0,NULL,NULL,'2027-01-02 12:42:18.237931','2027-01-02 12:42:18.375979','2027-01-02 12:42:18.375979',0,0);
CREATE TABLE gates (
	name TEXT NOT NULL, 
	quiet_since DATETIME NOT NULL, 
	turn BIGINT NOT NULL, 
	errors_in_a_row INTEGER NOT NULL, 
	cooling_down BOOLEAN NOT NULL, 
	CONSTRAINT pk_gates PRIMARY KEY (name)
);
INSERT INTO "gates" VALUES('ao3','2027-01-02 12:42:19.296284',2,0,0);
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
INSERT INTO "job_children" VALUES('7dc336375fdca73b','f0461d155c3b026e');
CREATE TABLE job_events (
	id INTEGER NOT NULL, 
	job_id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	message TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_job_events_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "job_events" VALUES(1,'7dc336375fdca73b','SUBMITTED','','2027-01-02 12:42:18.260202');
INSERT INTO "job_events" VALUES(2,'7dc336375fdca73b','STARTED','Attempt 1','2027-01-02 12:42:18.286234');
INSERT INTO "job_events" VALUES(3,'f0461d155c3b026e','SUBMITTED','','2027-01-02 12:42:18.361349');
INSERT INTO "job_events" VALUES(4,'7dc336375fdca73b','COMPLETED','','2027-01-02 12:42:18.372550');
INSERT INTO "job_events" VALUES(5,'f0461d155c3b026e','STARTED','Attempt 1','2027-01-02 12:42:18.386217');
INSERT INTO "job_events" VALUES(6,'f0461d155c3b026e','COMPLETED','/data/out/Tides/first.mp3','2027-01-02 12:42:18.451811');
INSERT INTO "job_events" VALUES(7,'91bcb94f35135dd0','SUBMITTED','','2027-01-02 12:42:18.545584');
INSERT INTO "job_events" VALUES(8,'4b1e8580afc3bbbf','SUBMITTED','','2027-01-02 12:42:18.545584');
INSERT INTO "job_events" VALUES(9,'b856b141bbcb7dfe','SUBMITTED','','2027-01-02 12:42:18.572652');
INSERT INTO "job_events" VALUES(10,'41232d77a5a4593a','SUBMITTED','','2027-01-02 12:42:18.577348');
INSERT INTO "job_events" VALUES(11,'91bcb94f35135dd0','STARTED','Attempt 1','2027-01-02 12:42:18.593942');
INSERT INTO "job_events" VALUES(12,'91bcb94f35135dd0','COMPLETED','/data/home/parts/91bcb94f35135dd0/done/1.zip','2027-01-02 12:42:18.611639');
INSERT INTO "job_events" VALUES(13,'4b1e8580afc3bbbf','STARTED','Attempt 1','2027-01-02 12:42:18.616226');
INSERT INTO "job_events" VALUES(14,'4b1e8580afc3bbbf','COMPLETED','/data/out/r1/a','2027-01-02 12:42:18.724614');
INSERT INTO "job_events" VALUES(15,'b856b141bbcb7dfe','STARTED','Attempt 1','2027-01-02 12:42:18.745767');
INSERT INTO "job_events" VALUES(16,'b856b141bbcb7dfe','COMPLETED','/data/out/127.0.0.1/1 [73814c0b].mp4','2027-01-02 12:42:18.771184');
INSERT INTO "job_events" VALUES(17,'41232d77a5a4593a','STARTED','Attempt 1','2027-01-02 12:42:18.776351');
INSERT INTO "job_events" VALUES(18,'41232d77a5a4593a','COMPLETED','','2027-01-02 12:42:18.793021');
INSERT INTO "job_events" VALUES(19,'a14ee630ae30d2a3','SUBMITTED','','2027-01-02 12:42:18.812864');
INSERT INTO "job_events" VALUES(20,'e3a521431d59fdd9','SUBMITTED','','2027-01-02 12:42:18.812864');
INSERT INTO "job_events" VALUES(21,'330dae7999a1892c','SUBMITTED','','2027-01-02 12:42:18.825135');
INSERT INTO "job_events" VALUES(22,'651a1838c237856a','SUBMITTED','','2027-01-02 12:42:18.828515');
INSERT INTO "job_events" VALUES(23,'a14ee630ae30d2a3','STARTED','Attempt 1','2027-01-02 12:42:18.836136');
INSERT INTO "job_events" VALUES(24,'a14ee630ae30d2a3','FAILED','NOT_FOUND: http://127.0.0.1:41703/2.zip answered 404 Not Found','2027-01-02 12:42:18.841507');
INSERT INTO "job_events" VALUES(25,'e3a521431d59fdd9','STARTED','Attempt 1','2027-01-02 12:42:18.847278');
INSERT INTO "job_events" VALUES(26,'e3a521431d59fdd9','FAILED','PART_FAILED: Cannot extract: 2.zip failed (http://127.0.0.1:41703/2.zip answered 404 Not Found)','2027-01-02 12:42:18.852634');
INSERT INTO "job_events" VALUES(27,'330dae7999a1892c','STARTED','Attempt 1','2027-01-02 12:42:18.857806');
INSERT INTO "job_events" VALUES(28,'330dae7999a1892c','FAILED','REMOVED: The post was removed, or never existed (the link answered 404)','2027-01-02 12:42:19.286245');
INSERT INTO "job_events" VALUES(29,'651a1838c237856a','STARTED','Attempt 1','2027-01-02 12:42:19.289770');
INSERT INTO "job_events" VALUES(30,'651a1838c237856a','FAILED','NOT_FOUND: AO3 has no such work: it was deleted, or never existed','2027-01-02 12:42:19.296959');
INSERT INTO "job_events" VALUES(31,'c4d02b3bb45c96b6','SUBMITTED','','2027-01-02 12:42:19.364533');
INSERT INTO "job_events" VALUES(32,'c82e757674aa4dc3','SUBMITTED','','2027-01-02 12:42:19.364533');
INSERT INTO "job_events" VALUES(33,'9d685671bf822795','SUBMITTED','','2027-01-02 12:42:19.375187');
INSERT INTO "job_events" VALUES(34,'314483900758e1dc','SUBMITTED','','2027-01-02 12:42:19.378255');
INSERT INTO "job_events" VALUES(35,'c4d02b3bb45c96b6','CANCELLED','','2027-01-02 12:42:19.387453');
INSERT INTO "job_events" VALUES(36,'c82e757674aa4dc3','CANCELLED','','2027-01-02 12:42:19.394423');
INSERT INTO "job_events" VALUES(37,'9d685671bf822795','CANCELLED','','2027-01-02 12:42:19.398993');
INSERT INTO "job_events" VALUES(38,'314483900758e1dc','CANCELLED','','2027-01-02 12:42:19.402067');
INSERT INTO "job_events" VALUES(39,'80f6da3f1c63bf0b','SUBMITTED','','2027-01-02 12:42:19.468237');
INSERT INTO "job_events" VALUES(40,'0bc11e892c4bea38','SUBMITTED','','2027-01-02 12:42:19.468237');
INSERT INTO "job_events" VALUES(41,'14f85ff579d26320','SUBMITTED','','2027-01-02 12:42:19.479689');
INSERT INTO "job_events" VALUES(42,'bc2e6f59c2f5fc40','SUBMITTED','','2027-01-02 12:42:19.483016');
INSERT INTO "job_events" VALUES(43,'80f6da3f1c63bf0b','STARTED','Attempt 1','2027-01-02 12:42:19.491019');
INSERT INTO "job_events" VALUES(44,'80f6da3f1c63bf0b','COMPLETED','/data/home/parts/80f6da3f1c63bf0b/done/4.zip','2027-01-02 12:42:19.497398');
INSERT INTO "job_events" VALUES(45,'0fe6cbcafbd5245b','SUBMITTED','','2027-01-02 12:42:19.504362');
INSERT INTO "job_events" VALUES(46,'0fe6cbcafbd5245b','STARTED','Attempt 1','2027-01-02 12:42:19.510294');
INSERT INTO "job_events" VALUES(47,'0bc11e892c4bea38','STARTED','Attempt 1','2027-01-02 12:42:19.510999');
INSERT INTO "job_events" VALUES(48,'14f85ff579d26320','STARTED','Attempt 1','2027-01-02 12:42:19.511338');
INSERT INTO "job_events" VALUES(49,'bc2e6f59c2f5fc40','STARTED','Attempt 1','2027-01-02 12:42:19.511772');
INSERT INTO "job_events" VALUES(50,'6dc196782932db16','SUBMITTED','','2027-01-02 12:42:19.575816');
INSERT INTO "job_events" VALUES(51,'0a9fe9181bb02c4f','SUBMITTED','','2027-01-02 12:42:19.575816');
INSERT INTO "job_events" VALUES(52,'ce88adb49101e03d','SUBMITTED','','2027-01-02 12:42:19.586723');
INSERT INTO "job_events" VALUES(53,'35b1cf7825012013','SUBMITTED','','2027-01-02 12:42:19.590458');
CREATE TABLE job_secrets (
	job_id TEXT NOT NULL, 
	data JSON NOT NULL, 
	PRIMARY KEY (job_id), 
	CONSTRAINT fk_job_secrets_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "job_secrets" VALUES('e3a521431d59fdd9','{"passwords": ["saved"], "parts": {"a14ee630ae30d2a3": {}}}');
INSERT INTO "job_secrets" VALUES('330dae7999a1892c','{"access": {"origin": "http://127.0.0.1:41703"}}');
INSERT INTO "job_secrets" VALUES('651a1838c237856a','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "cookies_file": null, "encrypted_cookies": null, "proxies": {}, "named_by": null}, "for_operator": false}');
INSERT INTO "job_secrets" VALUES('c82e757674aa4dc3','{"passwords": ["saved"], "parts": {"c4d02b3bb45c96b6": {}}}');
INSERT INTO "job_secrets" VALUES('9d685671bf822795','{"access": {"origin": "http://127.0.0.1:41703"}}');
INSERT INTO "job_secrets" VALUES('314483900758e1dc','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "cookies_file": null, "encrypted_cookies": null, "proxies": {}, "named_by": null}, "for_operator": false}');
INSERT INTO "job_secrets" VALUES('0bc11e892c4bea38','{"passwords": ["saved"], "parts": {"80f6da3f1c63bf0b": {}}}');
INSERT INTO "job_secrets" VALUES('14f85ff579d26320','{"access": {"origin": "http://127.0.0.1:41703"}}');
INSERT INTO "job_secrets" VALUES('bc2e6f59c2f5fc40','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "cookies_file": null, "encrypted_cookies": null, "proxies": {}, "named_by": null}, "for_operator": false}');
INSERT INTO "job_secrets" VALUES('0a9fe9181bb02c4f','{"passwords": ["saved"], "parts": {"6dc196782932db16": {}}}');
INSERT INTO "job_secrets" VALUES('ce88adb49101e03d','{"access": {"origin": "http://127.0.0.1:41703"}}');
INSERT INTO "job_secrets" VALUES('35b1cf7825012013','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "cookies_file": null, "encrypted_cookies": null, "proxies": {}, "named_by": null}, "for_operator": false}');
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
INSERT INTO "jobs" VALUES(1,'7dc336375fdca73b','check','downloads','COMPLETED','check:f6ff95ec96176d1b','a16b5d0693467cdb','Tides','/data/home/parts/7dc336375fdca73b','http://127.0.0.1:41703/feed',NULL,NULL,NULL,1,1,100,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2027-01-02 12:42:18.286234','2027-01-02 12:42:18.372550','2027-01-02 12:42:18.260202','2027-01-02 12:42:18.372550','2027-01-02 12:42:18.260202',NULL,'host/boot/1',NULL,NULL,NULL,'{"follow_id": "f6ff95ec96176d1b", "is_quiet": false, "new": 1, "titles": ["first"], "retried": 0, "skipped": 0, "upcoming": 0, "delayed": 0, "news": []}',0,1798893738260202,0,'127.0.0.1:41703',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(2,'f0461d155c3b026e','media','media','COMPLETED','media:1cd85fbef1501e3b2bcdfb28657ecafb','a16b5d0693467cdb','first','/data/home/parts/f0461d155c3b026e','http://127.0.0.1:41703/first.mp3',NULL,NULL,'/data/out',1,1,100,1,3,2,3098,3098,NULL,NULL,NULL,NULL,'2027-01-02 12:42:18.386217','2027-01-02 12:42:18.451811','2027-01-02 12:42:18.361349','2027-01-02 12:42:18.451811','2027-01-02 12:42:18.361349',NULL,'host/boot/1','/data/out/Tides/first.mp3',NULL,NULL,'{"date": null, "files": ["/data/out/Tides/first.mp3"], "sizes": [3233], "subtitles": [], "thumbnail": null, "extras": [], "source_type": "direct", "account": "127.0.0.1", "title": "first", "description": null, "source_url": "http://127.0.0.1:41703/first.mp3", "post_id": "4c660980"}',0,1798893738361349,0,'127.0.0.1:41703',0,'[]','7dc336375fdca73b',NULL,0);
INSERT INTO "jobs" VALUES(3,'91bcb94f35135dd0','download','downloads','COMPLETED','download:00035b6985292a58dafdfff5d2950349','a04768fd2e609346','1.zip','/data/home/parts/91bcb94f35135dd0','http://127.0.0.1:41703/1.zip','r1','a','/data/out/r1/a',1,1,100,1,3,2,114,114,NULL,NULL,NULL,NULL,'2027-01-02 12:42:18.593942','2027-01-02 12:42:18.611639','2027-01-02 12:42:18.545584','2027-01-02 12:42:18.611639','2027-01-02 12:42:18.545584',NULL,'host/boot/1',NULL,NULL,NULL,'{"size": 114, "validators": {"size": 114, "etag": "\"cdcf29c62996ca307128bcfe4510e9dc\"", "modified": null, "url_name": "1.zip"}, "digest": "xxh3:76a9f64a635881b7b61f8ed2081f84aa", "changed": true, "held": true}',0,1798893738545584,0,'127.0.0.1:41703',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(4,'4b1e8580afc3bbbf','extract','extracts','COMPLETED','extract:3bf7c6d64cae3fb1b3a730268c6eef31','a04768fd2e609346','1.zip','/data/home/parts/4b1e8580afc3bbbf',NULL,'r1','a','/data/out/r1/a',1,1,100,1,3,2,4,4,NULL,NULL,NULL,NULL,'2027-01-02 12:42:18.616226','2027-01-02 12:42:18.724614','2027-01-02 12:42:18.545584','2027-01-02 12:42:18.724614','2027-01-02 12:42:18.545584',NULL,'host/boot/1','/data/out/r1/a',NULL,NULL,'{"format": "zip", "engine": "standard library", "files": 1, "size": 4, "encoding": null, "encoding_guessed": false, "changed": true}',0,1798893738545585,0,'',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(5,'b856b141bbcb7dfe','media','media','COMPLETED','media:7cc2d16bcb49ef4c71f1c6b84d4cd738','20d16bdeeacf7ba9','1','/data/home/parts/b856b141bbcb7dfe','http://127.0.0.1:41703/1.mp4',NULL,NULL,'/data/out',1,1,100,1,3,2,13772,13772,NULL,NULL,NULL,NULL,'2027-01-02 12:42:18.745767','2027-01-02 12:42:18.771184','2027-01-02 12:42:18.572652','2027-01-02 12:42:18.771184','2027-01-02 12:42:18.572652',NULL,'host/boot/1','/data/out/127.0.0.1/1 [73814c0b].mp4',NULL,NULL,'{"date": null, "files": ["/data/out/127.0.0.1/1 [73814c0b].mp4"], "sizes": [13772], "subtitles": [], "thumbnail": "/data/out/127.0.0.1/1 [73814c0b].jpg", "extras": [], "source_type": "direct", "account": "127.0.0.1", "title": "1", "description": null, "source_url": "http://127.0.0.1:41703/1.mp4", "post_id": null}',0,1798893738572652,0,'127.0.0.1:41703',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(6,'41232d77a5a4593a','fic','ao3','COMPLETED','fic:work:1','dd009d50f4b7b76b','A Work','/data/home/parts/41232d77a5a4593a','https://archiveofourown.org/works/1',NULL,NULL,NULL,0,1,100,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2027-01-02 12:42:18.776351','2027-01-02 12:42:18.793021','2027-01-02 12:42:18.577348','2027-01-02 12:42:18.793021','2027-01-02 12:42:18.577348',NULL,'host/boot/1',NULL,NULL,NULL,'{"type": "work", "url": "https://archiveofourown.org/works/1", "id": 1, "title": "A Work", "authors": ["writer"], "original_authors": [], "anonymous": false, "summary": "It begins.", "restricted": false, "rating": "Mature", "warnings": ["No Archive Warnings Apply"], "categories": ["Gen"], "fandoms": ["Original Work"], "relationships": [], "characters": [], "freeforms": [], "language": "English", "published": "2024-05-31", "updated": "2024-05-31", "chapters_posted": 1, "chapters_total": 1, "complete": true, "words": 1200, "kudos": 0, "hits": 0, "bookmarks": 0, "comments": 0, "series": []}',0,1798893738577348,0,'archiveofourown.org',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(7,'a14ee630ae30d2a3','download','downloads','FAILED','download:ebdf75b6070cce26389138ee7ddf54d5','09d33cbdce8b70a6','2.zip','/data/home/parts/a14ee630ae30d2a3','http://127.0.0.1:41703/2.zip','r2','a','/data/out/r2/a',1,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2027-01-02 12:42:18.836136','2027-01-02 12:42:18.841507','2027-01-02 12:42:18.812864','2027-01-02 12:42:18.841507','2027-01-02 12:42:18.812864',NULL,'host/boot/1',NULL,'NOT_FOUND','http://127.0.0.1:41703/2.zip answered 404 Not Found','{}',0,1798893738812864,0,'127.0.0.1:41703',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(8,'e3a521431d59fdd9','extract','extracts','FAILED','extract:a374155504cd80f25dbcf8835374438e','09d33cbdce8b70a6','2.zip','/data/home/parts/e3a521431d59fdd9',NULL,'r2','a','/data/out/r2/a',1,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2027-01-02 12:42:18.847278','2027-01-02 12:42:18.852634','2027-01-02 12:42:18.812864','2027-01-02 12:42:18.852634','2027-01-02 12:42:18.812864',NULL,'host/boot/1',NULL,'PART_FAILED','Cannot extract: 2.zip failed (http://127.0.0.1:41703/2.zip answered 404 Not Found)','{}',0,1798893738812865,0,'',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(9,'330dae7999a1892c','media','media','FAILED','media:6803ebcc072d1dd10b2407471025c4a5','0872ee7e515cce23','127.0.0.1:41703/2.mp4','/data/home/parts/330dae7999a1892c','http://127.0.0.1:41703/2.mp4',NULL,NULL,'/data/out',1,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2027-01-02 12:42:18.857806','2027-01-02 12:42:19.286245','2027-01-02 12:42:18.825135','2027-01-02 12:42:19.286245','2027-01-02 12:42:18.825135',NULL,'host/boot/1',NULL,'REMOVED','The post was removed, or never existed (the link answered 404)','{}',0,1798893738825135,0,'127.0.0.1:41703',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(10,'651a1838c237856a','fic','ao3','FAILED','fic:work:2','175c683bb3d4e9f3','https://archiveofourown.org/works/2','/data/home/parts/651a1838c237856a','https://archiveofourown.org/works/2',NULL,NULL,NULL,0,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2027-01-02 12:42:19.289770','2027-01-02 12:42:19.296959','2027-01-02 12:42:18.828515','2027-01-02 12:42:19.296959','2027-01-02 12:42:18.828515',NULL,'host/boot/1',NULL,'NOT_FOUND','AO3 has no such work: it was deleted, or never existed','{}',0,1798893738828515,0,'archiveofourown.org',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(11,'c4d02b3bb45c96b6','download','downloads','CANCELLED','download:60043512bc05c2e317e3b9ceddaab254','deed9f230b181b07','3.zip','/data/home/parts/c4d02b3bb45c96b6','http://127.0.0.1:41703/3.zip','r3','a','/data/out/r3/a',1,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 12:42:19.387453','2027-01-02 12:42:19.364533','2027-01-02 12:42:19.387453','2027-01-02 12:42:19.364533',NULL,NULL,NULL,NULL,NULL,'{}',0,1798893739364533,0,'127.0.0.1:41703',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(12,'c82e757674aa4dc3','extract','extracts','CANCELLED','extract:b2fd3e71946fdbf931f7ed0cdabd9a3c','deed9f230b181b07','3.zip','/data/home/parts/c82e757674aa4dc3',NULL,'r3','a','/data/out/r3/a',1,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 12:42:19.394423','2027-01-02 12:42:19.364533','2027-01-02 12:42:19.394423','2027-01-02 12:42:19.364533',NULL,NULL,NULL,NULL,NULL,'{}',0,1798893739364534,0,'',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(13,'9d685671bf822795','media','media','CANCELLED','media:d4e9367e7693f628e2bf1898af324bab','307dfbff34f057f1','127.0.0.1:41703/3.mp4','/data/home/parts/9d685671bf822795','http://127.0.0.1:41703/3.mp4',NULL,NULL,'/data/out',1,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 12:42:19.398993','2027-01-02 12:42:19.375187','2027-01-02 12:42:19.398993','2027-01-02 12:42:19.375187',NULL,NULL,NULL,NULL,NULL,'{}',0,1798893739375187,0,'127.0.0.1:41703',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(14,'314483900758e1dc','fic','ao3','CANCELLED','fic:work:3','3b8748d58370a104','https://archiveofourown.org/works/3','/data/home/parts/314483900758e1dc','https://archiveofourown.org/works/3',NULL,NULL,NULL,0,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 12:42:19.402067','2027-01-02 12:42:19.378255','2027-01-02 12:42:19.402067','2027-01-02 12:42:19.378255',NULL,NULL,NULL,NULL,NULL,'{}',0,1798893739378255,0,'archiveofourown.org',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(15,'80f6da3f1c63bf0b','download','downloads','COMPLETED','download:448a55a4b7f06bab402701c2ebb8be64','2afcbf77a555314e','4.zip','/data/home/parts/80f6da3f1c63bf0b','http://127.0.0.1:41703/4.zip','r4','a','/data/out/r4/a',1,1,100,1,3,2,114,114,NULL,NULL,NULL,NULL,'2027-01-02 12:42:19.491019','2027-01-02 12:42:19.497398','2027-01-02 12:42:19.468237','2027-01-02 12:42:19.497398','2027-01-02 12:42:19.468237',NULL,'host/boot/1','/data/home/parts/80f6da3f1c63bf0b/done/4.zip',NULL,NULL,'{"size": 114, "validators": {"size": 114, "etag": "\"cdcf29c62996ca307128bcfe4510e9dc\"", "modified": null, "url_name": "4.zip"}, "digest": "xxh3:76a9f64a635881b7b61f8ed2081f84aa", "changed": true, "held": true}',0,1798893739468237,0,'127.0.0.1:41703',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(16,'0bc11e892c4bea38','extract','extracts','IN_PROGRESS','extract:2621eb125b3e76a8072df3ee1c30b79f','2afcbf77a555314e','4.zip','/data/home/parts/0bc11e892c4bea38',NULL,'r4','a','/data/out/r4/a',1,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2027-01-02 12:42:34.510999','2027-01-02 12:42:19.510999',NULL,'2027-01-02 12:42:19.468237','2027-01-02 12:42:19.510999','2027-01-02 12:42:19.468237',NULL,'host/boot/1',NULL,NULL,NULL,'{}',0,1798893739468238,0,'',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(17,'14f85ff579d26320','media','media','IN_PROGRESS','media:654f64003fea2deb0edb6af43b187dd4','439d1a6af54059a3','127.0.0.1:41703/4.mp4','/data/home/parts/14f85ff579d26320','http://127.0.0.1:41703/4.mp4',NULL,NULL,'/data/out',1,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2027-01-02 12:42:34.511338','2027-01-02 12:42:19.511338',NULL,'2027-01-02 12:42:19.479689','2027-01-02 12:42:19.511338','2027-01-02 12:42:19.479689',NULL,'host/boot/1',NULL,NULL,NULL,'{}',0,1798893739479689,0,'127.0.0.1:41703',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(18,'bc2e6f59c2f5fc40','fic','ao3','IN_PROGRESS','fic:work:4','654d755e3f65c253','https://archiveofourown.org/works/4','/data/home/parts/bc2e6f59c2f5fc40','https://archiveofourown.org/works/4',NULL,NULL,NULL,0,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2027-01-02 12:42:34.511772','2027-01-02 12:42:19.511772',NULL,'2027-01-02 12:42:19.483016','2027-01-02 12:42:19.511772','2027-01-02 12:42:19.483016',NULL,'host/boot/1',NULL,NULL,NULL,'{}',0,1798893739483016,0,'archiveofourown.org',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(19,'0fe6cbcafbd5245b','download','downloads','IN_PROGRESS','download:5d715459086265475911feca2b2a682d','6b57969f4d319d61','running.bin','/data/home/parts/0fe6cbcafbd5245b','http://127.0.0.1:41703/running.bin',NULL,NULL,'/data/out',1,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2027-01-02 12:42:34.510294','2027-01-02 12:42:19.510294',NULL,'2027-01-02 12:42:19.504362','2027-01-02 12:42:19.510294','2027-01-02 12:42:19.504362',NULL,'host/boot/1',NULL,NULL,NULL,'{}',0,1798893739504362,0,'127.0.0.1:41703',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(20,'6dc196782932db16','download','downloads','PENDING','download:0cbcb4752bd5b5893539ceb209223777','16bd208db1379408','5.zip','/data/home/parts/6dc196782932db16','http://127.0.0.1:41703/5.zip','r5','a','/data/out/r5/a',1,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 12:42:19.575816','2027-01-02 12:42:19.575816','2027-01-02 12:42:19.575816',NULL,NULL,NULL,NULL,NULL,'{}',0,1798893739575816,0,'127.0.0.1:41703',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(21,'0a9fe9181bb02c4f','extract','extracts','PENDING','extract:19f5442dab1286a220a87b9d6b0f0a30','16bd208db1379408','5.zip','/data/home/parts/0a9fe9181bb02c4f',NULL,'r5','a','/data/out/r5/a',1,0,0,0,3,0,0,NULL,NULL,0,NULL,NULL,NULL,NULL,'2027-01-02 12:42:19.575816','2027-01-02 12:42:19.575816','2027-01-02 12:42:19.575816',NULL,NULL,NULL,NULL,NULL,'{}',0,1798893739575817,0,'',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(22,'ce88adb49101e03d','media','media','PENDING','media:3b20ad0356143281cf92e0b724b51f5d','fef435c3472a1854','127.0.0.1:41703/5.mp4','/data/home/parts/ce88adb49101e03d','http://127.0.0.1:41703/5.mp4',NULL,NULL,'/data/out',1,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 12:42:19.586723','2027-01-02 12:42:19.586723','2027-01-02 12:42:19.586723',NULL,NULL,NULL,NULL,NULL,'{}',0,1798893739586723,0,'127.0.0.1:41703',0,'[]',NULL,NULL,0);
INSERT INTO "jobs" VALUES(23,'35b1cf7825012013','fic','ao3','PENDING','fic:work:5','88f8011d346ebd9d','https://archiveofourown.org/works/5','/data/home/parts/35b1cf7825012013','https://archiveofourown.org/works/5',NULL,NULL,NULL,0,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2027-01-02 12:42:19.590458','2027-01-02 12:42:19.590458','2027-01-02 12:42:19.590458',NULL,NULL,NULL,NULL,NULL,'{}',0,1798893739590458,0,'archiveofourown.org',0,'[]',NULL,NULL,0);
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
INSERT INTO "media_requests" VALUES('f0461d155c3b026e','{"keep_both": true, "name": "{playlist}/{date} {title}"}','{"playlist": "Tides", "index": null, "reference": null, "referer": null, "depth": 0, "share": null, "item": {"title": "first", "date": null, "show": "Tides", "author": null, "summary": null, "image": null, "show_summary": null, "show_image": null, "key": "4c660980817f52e3506fc25496e8935b", "number": 1, "number_in_day": null}, "is_enclosure": true}');
INSERT INTO "media_requests" VALUES('b856b141bbcb7dfe','{}','null');
INSERT INTO "media_requests" VALUES('330dae7999a1892c','{}','null');
INSERT INTO "media_requests" VALUES('9d685671bf822795','{}','null');
INSERT INTO "media_requests" VALUES('14f85ff579d26320','{}','null');
INSERT INTO "media_requests" VALUES('ce88adb49101e03d','{}','null');
CREATE TABLE name_claims (
	scope TEXT NOT NULL, 
	name TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	PRIMARY KEY (scope, name), 
	CONSTRAINT uq_name_claims_scope_owner UNIQUE (scope, owner)
);
INSERT INTO "name_claims" VALUES('scope:c6c2c8dc5c2cec2abd63d018536e4873','127.0.0.1','owner:1db29c74659ec07ea73d78374c28335b');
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
INSERT INTO "queue_holds" VALUES(1,'media','pause','The media queue is paused','2027-01-02 12:42:19.600787',NULL,NULL);
CREATE TABLE release_downloads (
	"key" TEXT NOT NULL, 
	release_seq INTEGER NOT NULL, 
	asset_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	piece_id TEXT, 
	PRIMARY KEY ("key", release_seq), 
	FOREIGN KEY(release_seq) REFERENCES releases (seq) ON DELETE CASCADE
);
INSERT INTO "release_downloads" VALUES('download:00035b6985292a58dafdfff5d2950349',1,'a',0,'08b6e93b7890ea65');
INSERT INTO "release_downloads" VALUES('download:ebdf75b6070cce26389138ee7ddf54d5',2,'a',0,NULL);
INSERT INTO "release_downloads" VALUES('download:60043512bc05c2e317e3b9ceddaab254',3,'a',0,NULL);
INSERT INTO "release_downloads" VALUES('download:448a55a4b7f06bab402701c2ebb8be64',4,'a',0,NULL);
INSERT INTO "release_downloads" VALUES('download:0cbcb4752bd5b5893539ceb209223777',5,'a',0,NULL);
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
INSERT INTO "release_pieces" VALUES('08b6e93b7890ea65',1,'a',NULL,0,'{"download:00035b6985292a58dafdfff5d2950349": {"job": "91bcb94f35135dd0", "url": "http://127.0.0.1:41703/1.zip", "validators": {"size": 114, "etag": "\"cdcf29c62996ca307128bcfe4510e9dc\"", "modified": null, "url_name": "1.zip"}}}','{"encoding": null, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null}','4b1e8580afc3bbbf',NULL,1,4,'{"a":["folder",null],"a/\u00e9.txt":["4-18f6f452e22a2400-210293","982d9e3eb996f559e633f4d194def3761d909f5a3b647d1a851fead67c32c9d1"]}');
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
INSERT INTO "releases" VALUES(1,'r1','/data/out/r1','at:/data/out/r1',1,'{"assets": [{"id": "a", "urls": [{"url": "http://127.0.0.1:41703/1.zip", "size": null, "mirrors": []}]}], "links": [], "options": {"encoding": null, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null}, "extract": true, "named_by": null, "mod_id": null, "version": null, "dependencies": [], "mission_scripts": []}',NULL,1,0,'{}',0,'2027-01-02 12:42:18.732503','2027-01-02 12:42:18.732503',0,NULL,NULL,NULL);
INSERT INTO "releases" VALUES(2,'r2','/data/out/r2','at:/data/out/r2',1,'{"assets": [{"id": "a", "urls": [{"url": "http://127.0.0.1:41703/2.zip", "size": null, "mirrors": []}]}], "links": [], "options": {"encoding": null, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null}, "extract": true, "named_by": null, "mod_id": null, "version": null, "dependencies": [], "mission_scripts": []}',NULL,1,0,'{}',0,NULL,'2027-01-02 12:42:18.812864',0,NULL,NULL,NULL);
INSERT INTO "releases" VALUES(3,'r3','/data/out/r3','at:/data/out/r3',1,'{"assets": [{"id": "a", "urls": [{"url": "http://127.0.0.1:41703/3.zip", "size": null, "mirrors": []}]}], "links": [], "options": {"encoding": null, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null}, "extract": true, "named_by": null, "mod_id": null, "version": null, "dependencies": [], "mission_scripts": []}',NULL,1,0,'{}',0,NULL,'2027-01-02 12:42:19.364533',0,NULL,NULL,NULL);
INSERT INTO "releases" VALUES(4,'r4','/data/out/r4','at:/data/out/r4',1,'{"assets": [{"id": "a", "urls": [{"url": "http://127.0.0.1:41703/4.zip", "size": null, "mirrors": []}]}], "links": [], "options": {"encoding": null, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null}, "extract": true, "named_by": null, "mod_id": null, "version": null, "dependencies": [], "mission_scripts": []}',NULL,1,0,'{}',0,NULL,'2027-01-02 12:42:19.468237',0,NULL,NULL,NULL);
INSERT INTO "releases" VALUES(5,'r5','/data/out/r5','at:/data/out/r5',1,'{"assets": [{"id": "a", "urls": [{"url": "http://127.0.0.1:41703/5.zip", "size": null, "mirrors": []}]}], "links": [], "options": {"encoding": null, "keep_links": false, "nested": false, "strip_components": 0, "keep_in": null}, "extract": true, "named_by": null, "mod_id": null, "version": null, "dependencies": [], "mission_scripts": []}',NULL,1,0,'{}',0,NULL,'2027-01-02 12:42:19.575816',0,NULL,NULL,NULL);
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
INSERT INTO "saved_files" VALUES(1,'/data/out/Tides/first.mp3',1,'3233-18f6f452fcd295e5-2100c3','xxh3:3862b60d5cac5ca5a4dd9253b5d54e5b',1,1,'tides first mp 3','2027-01-02 12:42:18.453987');
INSERT INTO "saved_files" VALUES(2,'/data/out/r1/a',2,'folder',NULL,1,1,'a r 1','2027-01-02 12:42:18.727450');
INSERT INTO "saved_files" VALUES(3,'/data/out/r1/a/é.txt',2,'4-18f6f452e22a2400-210293','982d9e3eb996f559e633f4d194def3761d909f5a3b647d1a851fead67c32c9d1',1,1,'a e txt r 1','2027-01-02 12:42:18.727450');
INSERT INTO "saved_files" VALUES(4,'/data/out/127.0.0.1/1 [73814c0b].mp4',3,'13772-18f6f4530f4e4216-2100cf','xxh3:15c6b8083af8692115ed4281d032937d',1,1,'127 0 1 73814 c b mp 4','2027-01-02 12:42:18.772392');
INSERT INTO "saved_files" VALUES(5,'/data/out/127.0.0.1/1 [73814c0b].jpg',3,'2634-18f6f4531012c456-2100d0','xxh3:c1c431b451f55461a362f69b46e6dd4d',1,1,'127 0 1 73814 c b jpg','2027-01-02 12:42:18.772392');
CREATE TABLE saved_owners (
	job_id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	PRIMARY KEY (job_id, owner)
);
INSERT INTO "saved_owners" VALUES('f0461d155c3b026e','check:f6ff95ec96176d1b');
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
INSERT INTO "saved_sources" VALUES(1,'media:1cd85fbef1501e3b2bcdfb28657ecafb','/data/out',NULL,'http://127.0.0.1:41703/first.mp3','first','Tides','{"link": "media:1cd85fbef1501e3b2bcdfb28657ecafb", "result": {"date": null, "files": ["/data/out/Tides/first.mp3"], "sizes": [3233], "subtitles": [], "thumbnail": null, "extras": [], "source_type": "direct", "account": "127.0.0.1", "title": "first", "description": null, "source_url": null, "post_id": "4c660980"}, "warnings": []}','f0461d155c3b026e',1);
INSERT INTO "saved_sources" VALUES(2,'piece:08b6e93b7890ea65','/data/out/r1',NULL,'http://127.0.0.1:41703/1.zip',NULL,'r1','{}',NULL,2);
INSERT INTO "saved_sources" VALUES(3,'media:7cc2d16bcb49ef4c71f1c6b84d4cd738','/data/out',NULL,'http://127.0.0.1:41703/1.mp4','1','127.0.0.1','{"link": "media:7cc2d16bcb49ef4c71f1c6b84d4cd738", "result": {"date": null, "files": ["/data/out/127.0.0.1/1 [73814c0b].mp4"], "sizes": [13772], "subtitles": [], "thumbnail": "/data/out/127.0.0.1/1 [73814c0b].jpg", "extras": [], "source_type": "direct", "account": "127.0.0.1", "title": "1", "description": null, "source_url": null, "post_id": null}, "warnings": []}','b856b141bbcb7dfe',2);
INSERT INTO sqlite_master(type,name,tbl_name,rootpage,sql)VALUES('table','saved_words','saved_words',0,'CREATE VIRTUAL TABLE saved_words USING fts5(words, content=saved_files, content_rowid=id, detail=none, columnsize=0, prefix=''1 2 3 4 5 6'')');
CREATE TABLE 'saved_words_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO "saved_words_config" VALUES('version',4);
CREATE TABLE 'saved_words_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO "saved_words_data" VALUES(1,X'051B');
INSERT INTO "saved_words_data" VALUES(10,X'000000000105050005010101020101030101040101050101');
INSERT INTO "saved_words_data" VALUES(137438953473,X'0000006B02303301010566697273740101026D7001010574696465730100023133010101660101016D010101740100033266690101026D700101027469010004336669720101037469640100053466697273010104746964650100063566697273740101057469646573010404080508050404040605050706080709');
INSERT INTO "saved_words_data" VALUES(274877906945,X'0000001D02303102010161020101720200023131020101610201017202040404040504');
INSERT INTO "saved_words_data" VALUES(412316860417,X'0000003C0230310301016103010165030101720301037478740300023131030101610301016503010172030101740300033274780300043374787403040404040406050404040406');
INSERT INTO "saved_words_data" VALUES(549755813889,X'0000007502303004010131040202323704010134040105373338313404010162040101630401026D70040002313004010131040101340401013704010162040101630401016D04000332313204010237330401026D700400043331323704010337333804000534373338310400063537333831340404040405040804040505040404040404060505070608');
INSERT INTO "saved_words_data" VALUES(687194767361,X'00000074023030050101310502023237050105373338313405010162050101630501036A70670500023130050101310501013705010162050101630501016A05000332313205010237330501026A70050004333132370501033733380501036A7067050005343733383105000635373338313405040404050804040605040404040406050507060608');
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
INSERT INTO "webhook_messages" VALUES('msg_e178d7780bf8e9b88de14aa9','{"type": "job.finished", "timestamp": "2027-01-02T12:42:18.372550+00:00", "job": {"id": "7dc336375fdca73b", "kind": "check", "status": "COMPLETED", "name": "Tides", "url": "http://127.0.0.1:41703/feed", "release_id": null, "asset_id": null, "queue": "downloads", "trace_id": "a16b5d0693467cdb", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": ["f0461d155c3b026e"], "output": null, "error": null, "warnings": [], "result": {"follow_id": "f6ff95ec96176d1b", "is_quiet": false, "new": 1, "titles": ["first"], "retried": 0, "skipped": 0, "upcoming": 0, "delayed": 0, "news": []}, "created_at": "2027-01-02T12:42:18.260202Z", "updated_at": "2027-01-02T12:42:18.372550Z", "started_at": "2027-01-02T12:42:18.286234Z", "finished_at": "2027-01-02T12:42:18.372550Z"}}',0,'2027-01-02 12:42:18.372550','2027-01-02 12:42:18.372550',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_896ec67aa5ee02e23f23a6b3','{"type": "job.finished", "timestamp": "2027-01-02T12:42:18.451811+00:00", "job": {"id": "f0461d155c3b026e", "kind": "media", "status": "COMPLETED", "name": "first", "url": "http://127.0.0.1:41703/first.mp3", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "a16b5d0693467cdb", "parent_id": "7dc336375fdca73b", "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 3098, "bytes_total": 3098, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": "/data/out/Tides/first.mp3", "error": null, "warnings": [], "result": {"date": null, "files": ["/data/out/Tides/first.mp3"], "sizes": [3233], "subtitles": [], "thumbnail": null, "extras": [], "source_type": "direct", "account": "127.0.0.1", "title": "first", "description": null, "source_url": "http://127.0.0.1:41703/first.mp3", "post_id": "4c660980"}, "created_at": "2027-01-02T12:42:18.361349Z", "updated_at": "2027-01-02T12:42:18.451811Z", "started_at": "2027-01-02T12:42:18.386217Z", "finished_at": "2027-01-02T12:42:18.451811Z"}}',0,'2027-01-02 12:42:18.451811','2027-01-02 12:42:18.451811',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_22c2c53b95cf36f8811a7c17','{"type": "job.finished", "timestamp": "2027-01-02T12:42:18.611639+00:00", "job": {"id": "91bcb94f35135dd0", "kind": "download", "status": "COMPLETED", "name": "1.zip", "url": "http://127.0.0.1:41703/1.zip", "release_id": "r1", "asset_id": "a", "queue": "downloads", "trace_id": "a04768fd2e609346", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 114, "bytes_total": 114, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": "/data/home/parts/91bcb94f35135dd0/done/1.zip", "error": null, "warnings": [], "result": {"size": 114, "validators": {"size": 114, "etag": "\"cdcf29c62996ca307128bcfe4510e9dc\"", "modified": null, "url_name": "1.zip"}, "digest": "xxh3:76a9f64a635881b7b61f8ed2081f84aa", "changed": true, "held": true}, "created_at": "2027-01-02T12:42:18.545584Z", "updated_at": "2027-01-02T12:42:18.611639Z", "started_at": "2027-01-02T12:42:18.593942Z", "finished_at": "2027-01-02T12:42:18.611639Z"}}',0,'2027-01-02 12:42:18.611639','2027-01-02 12:42:18.611639',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_ef2d3e5df7e398170866722e','{"type": "job.finished", "timestamp": "2027-01-02T12:42:18.724614+00:00", "job": {"id": "4b1e8580afc3bbbf", "kind": "extract", "status": "COMPLETED", "name": "1.zip", "url": null, "release_id": "r1", "asset_id": "a", "queue": "extracts", "trace_id": "a04768fd2e609346", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 4, "bytes_total": 4, "bytes_per_second": null, "note": null, "waiting": null, "parts": ["91bcb94f35135dd0"], "children": [], "output": "/data/out/r1/a", "error": null, "warnings": [], "result": {"format": "zip", "engine": "standard library", "files": 1, "size": 4, "encoding": null, "encoding_guessed": false, "changed": true}, "created_at": "2027-01-02T12:42:18.545584Z", "updated_at": "2027-01-02T12:42:18.724614Z", "started_at": "2027-01-02T12:42:18.616226Z", "finished_at": "2027-01-02T12:42:18.724614Z"}}',0,'2027-01-02 12:42:18.724614','2027-01-02 12:42:18.724614',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_41cdce1b1f1a5e98231ee56b','{"type": "job.finished", "timestamp": "2027-01-02T12:42:18.771184+00:00", "job": {"id": "b856b141bbcb7dfe", "kind": "media", "status": "COMPLETED", "name": "1", "url": "http://127.0.0.1:41703/1.mp4", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "20d16bdeeacf7ba9", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 13772, "bytes_total": 13772, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": "/data/out/127.0.0.1/1 [73814c0b].mp4", "error": null, "warnings": [], "result": {"date": null, "files": ["/data/out/127.0.0.1/1 [73814c0b].mp4"], "sizes": [13772], "subtitles": [], "thumbnail": "/data/out/127.0.0.1/1 [73814c0b].jpg", "extras": [], "source_type": "direct", "account": "127.0.0.1", "title": "1", "description": null, "source_url": "http://127.0.0.1:41703/1.mp4", "post_id": null}, "created_at": "2027-01-02T12:42:18.572652Z", "updated_at": "2027-01-02T12:42:18.771184Z", "started_at": "2027-01-02T12:42:18.745767Z", "finished_at": "2027-01-02T12:42:18.771184Z"}}',0,'2027-01-02 12:42:18.771184','2027-01-02 12:42:18.771184',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_db84b41eb82ff64cc6acfddc','{"type": "job.finished", "timestamp": "2027-01-02T12:42:18.793021+00:00", "job": {"id": "41232d77a5a4593a", "kind": "fic", "status": "COMPLETED", "name": "A Work", "url": "https://archiveofourown.org/works/1", "release_id": null, "asset_id": null, "queue": "ao3", "trace_id": "dd009d50f4b7b76b", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": null, "warnings": [], "result": {"type": "work", "url": "https://archiveofourown.org/works/1", "id": 1, "title": "A Work", "authors": ["writer"], "original_authors": [], "anonymous": false, "summary": "It begins.", "restricted": false, "rating": "Mature", "warnings": ["No Archive Warnings Apply"], "categories": ["Gen"], "fandoms": ["Original Work"], "relationships": [], "characters": [], "freeforms": [], "language": "English", "published": "2024-05-31", "updated": "2024-05-31", "chapters_posted": 1, "chapters_total": 1, "complete": true, "words": 1200, "kudos": 0, "hits": 0, "bookmarks": 0, "comments": 0, "series": []}, "created_at": "2027-01-02T12:42:18.577348Z", "updated_at": "2027-01-02T12:42:18.793021Z", "started_at": "2027-01-02T12:42:18.776351Z", "finished_at": "2027-01-02T12:42:18.793021Z"}}',0,'2027-01-02 12:42:18.793021','2027-01-02 12:42:18.793021',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_7a9f0d90ee11714b06101d91','{"type": "job.finished", "timestamp": "2027-01-02T12:42:18.841507+00:00", "job": {"id": "a14ee630ae30d2a3", "kind": "download", "status": "FAILED", "name": "2.zip", "url": "http://127.0.0.1:41703/2.zip", "release_id": "r2", "asset_id": "a", "queue": "downloads", "trace_id": "09d33cbdce8b70a6", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": {"code": "NOT_FOUND", "message": "http://127.0.0.1:41703/2.zip answered 404 Not Found"}, "warnings": [], "result": {}, "created_at": "2027-01-02T12:42:18.812864Z", "updated_at": "2027-01-02T12:42:18.841507Z", "started_at": "2027-01-02T12:42:18.836136Z", "finished_at": "2027-01-02T12:42:18.841507Z"}}',0,'2027-01-02 12:42:18.841507','2027-01-02 12:42:18.841507',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_0bf5d2f6b7a8cfef98a97730','{"type": "job.finished", "timestamp": "2027-01-02T12:42:18.852634+00:00", "job": {"id": "e3a521431d59fdd9", "kind": "extract", "status": "FAILED", "name": "2.zip", "url": null, "release_id": "r2", "asset_id": "a", "queue": "extracts", "trace_id": "09d33cbdce8b70a6", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": ["a14ee630ae30d2a3"], "children": [], "output": null, "error": {"code": "PART_FAILED", "message": "Cannot extract: 2.zip failed (http://127.0.0.1:41703/2.zip answered 404 Not Found)"}, "warnings": [], "result": {}, "created_at": "2027-01-02T12:42:18.812864Z", "updated_at": "2027-01-02T12:42:18.852634Z", "started_at": "2027-01-02T12:42:18.847278Z", "finished_at": "2027-01-02T12:42:18.852634Z"}}',0,'2027-01-02 12:42:18.852634','2027-01-02 12:42:18.852634',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_893ecf1494e1007067026825','{"type": "job.finished", "timestamp": "2027-01-02T12:42:19.286245+00:00", "job": {"id": "330dae7999a1892c", "kind": "media", "status": "FAILED", "name": "127.0.0.1:41703/2.mp4", "url": "http://127.0.0.1:41703/2.mp4", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "0872ee7e515cce23", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": {"code": "REMOVED", "message": "The post was removed, or never existed (the link answered 404)"}, "warnings": [], "result": {}, "created_at": "2027-01-02T12:42:18.825135Z", "updated_at": "2027-01-02T12:42:19.286245Z", "started_at": "2027-01-02T12:42:18.857806Z", "finished_at": "2027-01-02T12:42:19.286245Z"}}',0,'2027-01-02 12:42:19.286245','2027-01-02 12:42:19.286245',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_41d42f4af6a08875928a3bce','{"type": "job.finished", "timestamp": "2027-01-02T12:42:19.296959+00:00", "job": {"id": "651a1838c237856a", "kind": "fic", "status": "FAILED", "name": "https://archiveofourown.org/works/2", "url": "https://archiveofourown.org/works/2", "release_id": null, "asset_id": null, "queue": "ao3", "trace_id": "175c683bb3d4e9f3", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": {"code": "NOT_FOUND", "message": "AO3 has no such work: it was deleted, or never existed"}, "warnings": [], "result": {}, "created_at": "2027-01-02T12:42:18.828515Z", "updated_at": "2027-01-02T12:42:19.296959Z", "started_at": "2027-01-02T12:42:19.289770Z", "finished_at": "2027-01-02T12:42:19.296959Z"}}',0,'2027-01-02 12:42:19.296959','2027-01-02 12:42:19.296959',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_6e5e027ddc7a8b4e4ad5bcbd','{"type": "job.finished", "timestamp": "2027-01-02T12:42:19.387453+00:00", "job": {"id": "c4d02b3bb45c96b6", "kind": "download", "status": "CANCELLED", "name": "3.zip", "url": "http://127.0.0.1:41703/3.zip", "release_id": "r3", "asset_id": "a", "queue": "downloads", "trace_id": "deed9f230b181b07", "parent_id": null, "priority": 0, "paused": false, "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": null, "warnings": [], "result": {}, "created_at": "2027-01-02T12:42:19.364533Z", "updated_at": "2027-01-02T12:42:19.387453Z", "started_at": null, "finished_at": "2027-01-02T12:42:19.387453Z"}}',0,'2027-01-02 12:42:19.387453','2027-01-02 12:42:19.387453',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_2a7b1a4670e216df20f1837b','{"type": "job.finished", "timestamp": "2027-01-02T12:42:19.394423+00:00", "job": {"id": "c82e757674aa4dc3", "kind": "extract", "status": "CANCELLED", "name": "3.zip", "url": null, "release_id": "r3", "asset_id": "a", "queue": "extracts", "trace_id": "deed9f230b181b07", "parent_id": null, "priority": 0, "paused": false, "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": null, "warnings": [], "result": {}, "created_at": "2027-01-02T12:42:19.364533Z", "updated_at": "2027-01-02T12:42:19.394423Z", "started_at": null, "finished_at": "2027-01-02T12:42:19.394423Z"}}',0,'2027-01-02 12:42:19.394423','2027-01-02 12:42:19.394423',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_eba189af49798534f009c76f','{"type": "job.finished", "timestamp": "2027-01-02T12:42:19.398993+00:00", "job": {"id": "9d685671bf822795", "kind": "media", "status": "CANCELLED", "name": "127.0.0.1:41703/3.mp4", "url": "http://127.0.0.1:41703/3.mp4", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "307dfbff34f057f1", "parent_id": null, "priority": 0, "paused": false, "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": null, "warnings": [], "result": {}, "created_at": "2027-01-02T12:42:19.375187Z", "updated_at": "2027-01-02T12:42:19.398993Z", "started_at": null, "finished_at": "2027-01-02T12:42:19.398993Z"}}',0,'2027-01-02 12:42:19.398993','2027-01-02 12:42:19.398993',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_72a8d62a7231b96601b19761','{"type": "job.finished", "timestamp": "2027-01-02T12:42:19.402067+00:00", "job": {"id": "314483900758e1dc", "kind": "fic", "status": "CANCELLED", "name": "https://archiveofourown.org/works/3", "url": "https://archiveofourown.org/works/3", "release_id": null, "asset_id": null, "queue": "ao3", "trace_id": "3b8748d58370a104", "parent_id": null, "priority": 0, "paused": false, "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": null, "error": null, "warnings": [], "result": {}, "created_at": "2027-01-02T12:42:19.378255Z", "updated_at": "2027-01-02T12:42:19.402067Z", "started_at": null, "finished_at": "2027-01-02T12:42:19.402067Z"}}',0,'2027-01-02 12:42:19.402067','2027-01-02 12:42:19.402067',NULL,NULL,'[]');
INSERT INTO "webhook_messages" VALUES('msg_27be93016b9bf9aa14b5a471','{"type": "job.finished", "timestamp": "2027-01-02T12:42:19.497398+00:00", "job": {"id": "80f6da3f1c63bf0b", "kind": "download", "status": "COMPLETED", "name": "4.zip", "url": "http://127.0.0.1:41703/4.zip", "release_id": "r4", "asset_id": "a", "queue": "downloads", "trace_id": "2afcbf77a555314e", "parent_id": null, "priority": 0, "paused": false, "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 114, "bytes_total": 114, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "children": [], "output": "/data/home/parts/80f6da3f1c63bf0b/done/4.zip", "error": null, "warnings": [], "result": {"size": 114, "validators": {"size": 114, "etag": "\"cdcf29c62996ca307128bcfe4510e9dc\"", "modified": null, "url_name": "4.zip"}, "digest": "xxh3:76a9f64a635881b7b61f8ed2081f84aa", "changed": true, "held": true}, "created_at": "2027-01-02T12:42:19.468237Z", "updated_at": "2027-01-02T12:42:19.497398Z", "started_at": "2027-01-02T12:42:19.491019Z", "finished_at": "2027-01-02T12:42:19.497398Z"}}',0,'2027-01-02 12:42:19.497398','2027-01-02 12:42:19.497398',NULL,NULL,'[]');
CREATE TABLE webhook_release_checks (
	id TEXT NOT NULL, 
	release_id TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "webhook_release_checks" VALUES('eae13ee449728221453c6599','r1');
INSERT INTO "webhook_release_checks" VALUES('67e60f22cf03eb76993a954e','r1');
INSERT INTO "webhook_release_checks" VALUES('55895899cdc83d835033acb7','r2');
INSERT INTO "webhook_release_checks" VALUES('ef3a338c907bad5769f0152c','r2');
INSERT INTO "webhook_release_checks" VALUES('340ba666c5db8fb4c30f9870','r3');
INSERT INTO "webhook_release_checks" VALUES('63036632c77177c94ad8f75e','r3');
INSERT INTO "webhook_release_checks" VALUES('864652fec424656e2f2103a1','r4');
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
