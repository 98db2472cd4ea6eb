BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0004');
CREATE TABLE config (
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "config" VALUES('ao3_queue_cooldown_ms','90000');
CREATE TABLE downloads (
	job_id TEXT NOT NULL, 
	role TEXT NOT NULL, 
	sha256 TEXT, 
	extract_job_id TEXT, 
	size BIGINT, 
	options JSON NOT NULL, 
	PRIMARY KEY (job_id), 
	CONSTRAINT fk_downloads_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "downloads" VALUES('a75eb811bc2f954b','part',NULL,'61fc90ecea944c32',NULL,'{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}');
INSERT INTO "downloads" VALUES('4df4b717524fe7dd','part',NULL,'f57881e1521c6a4b',NULL,'{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}');
INSERT INTO "downloads" VALUES('b702bd3df9761988','part',NULL,'f9b76e830bd2e46a',NULL,'{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}');
INSERT INTO "downloads" VALUES('b6706f326e8b5c83','part',NULL,'135317c15b778b14',NULL,'{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}');
INSERT INTO "downloads" VALUES('54fc98cf847e4cdd','undecided',NULL,NULL,NULL,'{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": true}');
INSERT INTO "downloads" VALUES('bf73fa9286921673','part',NULL,'5cfcfccc01c68b65',NULL,'{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}');
CREATE TABLE extract_download_join (
	id INTEGER NOT NULL, 
	extract_job_id TEXT NOT NULL, 
	download_job_id TEXT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_join_pair UNIQUE (extract_job_id, download_job_id), 
	CONSTRAINT fk_extract_download_join_extract_job_id FOREIGN KEY(extract_job_id) REFERENCES jobs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_extract_download_join_download_job_id FOREIGN KEY(download_job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "extract_download_join" VALUES(1,'61fc90ecea944c32','a75eb811bc2f954b');
INSERT INTO "extract_download_join" VALUES(2,'f57881e1521c6a4b','4df4b717524fe7dd');
INSERT INTO "extract_download_join" VALUES(3,'135317c15b778b14','b6706f326e8b5c83');
INSERT INTO "extract_download_join" VALUES(4,'5cfcfccc01c68b65','bf73fa9286921673');
CREATE TABLE extracts (
	job_id TEXT NOT NULL, 
	archive_path TEXT NOT NULL, 
	by_path BOOLEAN NOT NULL, 
	part_ids JSON NOT NULL, 
	options JSON NOT NULL, 
	published JSON NOT NULL, 
	PRIMARY KEY (job_id), 
	CONSTRAINT fk_extracts_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "extracts" VALUES('61fc90ecea944c32','/data/home/parts/a75eb811bc2f954b/done/1.zip',0,'["a75eb811bc2f954b"]','{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}','{"\u00e9.txt": "4-18f46e5035663400-20e0e9"}');
INSERT INTO "extracts" VALUES('f57881e1521c6a4b','/data/home/parts/4df4b717524fe7dd/done/2.zip',0,'["4df4b717524fe7dd"]','{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}','{}');
INSERT INTO "extracts" VALUES('f9b76e830bd2e46a','/data/home/parts/b702bd3df9761988/done/3.zip',0,'["b702bd3df9761988"]','{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}','{}');
INSERT INTO "extracts" VALUES('135317c15b778b14','/data/home/parts/b6706f326e8b5c83/done/4.zip',0,'["b6706f326e8b5c83"]','{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}','{}');
INSERT INTO "extracts" VALUES('5cfcfccc01c68b65','/data/home/parts/bf73fa9286921673/done/5.zip',0,'["bf73fa9286921673"]','{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}','{}');
CREATE TABLE fic_discord_only_jobs (
	job_id TEXT NOT NULL, 
	CONSTRAINT pk_fic_discord_only_jobs PRIMARY KEY (job_id), 
	CONSTRAINT fk_fic_discord_only_jobs_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "fic_discord_only_jobs" VALUES('f27348732045a95b');
INSERT INTO "fic_discord_only_jobs" VALUES('244ead0e2dd3bf62');
CREATE TABLE fic_notes (
	id INTEGER NOT NULL, 
	rec_id INTEGER NOT NULL, 
	user_id BIGINT NOT NULL, 
	user_name TEXT NOT NULL, 
	text TEXT NOT NULL, 
	tags JSON NOT NULL, 
	CONSTRAINT pk_fic_notes PRIMARY KEY (id), 
	CONSTRAINT uq_fic_notes_rec_id_user_id UNIQUE (rec_id, user_id), 
	CONSTRAINT fk_fic_notes_rec_id FOREIGN KEY(rec_id) REFERENCES fic_recs (id) ON DELETE CASCADE
);
INSERT INTO "fic_notes" VALUES(1,1,1,'member1','A note','[]');
CREATE TABLE fic_notices (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	subject TEXT NOT NULL, 
	nonce TEXT NOT NULL, 
	body JSON NOT NULL, 
	tries INTEGER NOT NULL, 
	due_at DATETIME NOT NULL
);
INSERT INTO "fic_notices" VALUES(1,'reply:1000','24054a6d2e89c246ff92','{"to": "member", "state": "done", "server_id": 1, "user_id": 1, "channel_id": 5, "message_id": 1000, "url": "https://archiveofourown.org/works/1", "rec_id": 1, "text": "", "alert": false}',0,'2026-12-25 07:24:02.946947');
INSERT INTO "fic_notices" VALUES(2,'reply:1001','b6f10b994e09fa1d6d28','{"to": "member", "state": "error", "server_id": 1, "user_id": 1, "channel_id": 5, "message_id": 1001, "url": "https://archiveofourown.org/works/2", "rec_id": null, "text": "AO3 has no such work: it was deleted, or never existed.", "alert": true}',0,'2026-12-25 07:24:03.030642');
INSERT INTO "fic_notices" VALUES(3,'reply:1002','92574b01ca9e42521524','{"to": "member", "state": "error", "server_id": 1, "user_id": 1, "channel_id": 5, "message_id": 1002, "url": "https://archiveofourown.org/works/3", "rec_id": null, "text": "The fetch was cancelled.", "alert": true}',0,'2026-12-25 07:24:03.183098');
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
	manual JSON NOT NULL, 
	search_text TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_fic_recs_server_id_key UNIQUE (server_id, "key")
);
INSERT INTO "fic_recs" VALUES(1,1,'work:1','{"id": 1, "title": "A Work", "authors": ["writer"], "rating": "Mature", "warnings": ["No Archive Warnings Apply"], "categories": ["Gen"], "fandoms": ["Original Work"], "relationships": [], "characters": [], "freeforms": [], "language": "English", "updated": "2024-05-31", "chapters_posted": 1, "chapters_total": 1, "complete": true, "words": 1200, "kudos": 0, "hits": 0, "bookmarks": 0, "comments": 0, "type": "work", "url": "https://archiveofourown.org/works/1", "summary": "It begins.", "anonymous": false, "restricted": false, "published": "2024-05-31", "series": [], "original_authors": []}','{}','a work
https://archiveofourown.org/works/1
it begins.
mature
writer
no archive warnings apply
original work
gen
member1
a note','2026-12-25 07:24:02.946947');
CREATE TABLE fic_reviews (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	server_id BIGINT NOT NULL, 
	"key" TEXT NOT NULL, 
	fetched JSON NOT NULL, 
	reason TEXT NOT NULL, 
	submitter_id BIGINT NOT NULL, 
	approved_by BIGINT, 
	channel_id BIGINT, 
	message_id BIGINT, 
	CONSTRAINT uq_fic_reviews_server_id_key UNIQUE (server_id, "key")
);
CREATE TABLE fic_servers (
	id BIGINT NOT NULL, 
	queue_channel_id BIGINT, 
	modmail_channel_id BIGINT, 
	suppress_threshold_ms INTEGER, 
	ship_rule JSON, 
	CONSTRAINT pk_fic_servers PRIMARY KEY (id)
);
INSERT INTO "fic_servers" VALUES(1,NULL,NULL,NULL,NULL);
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
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_fic_subscribers PRIMARY KEY (id), 
	CONSTRAINT fk_fic_subscribers_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_fic_subscribers_review_id FOREIGN KEY(review_id) REFERENCES fic_reviews (id)
);
INSERT INTO "fic_subscribers" VALUES(1,'f27348732045a95b',NULL,1,1,'member1',5,1003,'work:4','https://archiveofourown.org/works/4','{"note": "A note", "tags": null, "manual": {"title": null, "authors": null, "summary": null, "rating": null, "words": null}}',0,'2026-12-25 07:24:03.282152');
INSERT INTO "fic_subscribers" VALUES(2,'244ead0e2dd3bf62',NULL,1,1,'member1',5,1004,'work:5','https://archiveofourown.org/works/5','{"note": "A note", "tags": null, "manual": {"title": null, "authors": null, "summary": null, "rating": null, "words": null}}',0,'2026-12-25 07:24:03.408366');
CREATE TABLE gates (
	name TEXT NOT NULL, 
	quiet_since DATETIME NOT NULL, 
	turn BIGINT NOT NULL, 
	errors_in_a_row INTEGER NOT NULL, 
	cooling_down BOOLEAN NOT NULL, 
	CONSTRAINT pk_gates PRIMARY KEY (name)
);
INSERT INTO "gates" VALUES('ao3','2026-12-25 07:24:03.030003',2,0,0);
CREATE TABLE heartbeats (
	process TEXT NOT NULL, 
	role TEXT NOT NULL, 
	queues JSON NOT NULL, 
	concurrency INTEGER NOT NULL, 
	private BOOLEAN NOT NULL, 
	started_at DATETIME NOT NULL, 
	seen_at DATETIME NOT NULL, 
	PRIMARY KEY (process)
);
CREATE TABLE job_events (
	id INTEGER NOT NULL, 
	job_id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	message TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_job_events_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "job_events" VALUES(1,'a75eb811bc2f954b','SUBMITTED','','2026-12-25 07:24:02.552382');
INSERT INTO "job_events" VALUES(2,'61fc90ecea944c32','SUBMITTED','','2026-12-25 07:24:02.552382');
INSERT INTO "job_events" VALUES(3,'87e042a15ad081fb','SUBMITTED','','2026-12-25 07:24:02.630215');
INSERT INTO "job_events" VALUES(4,'1860ddeffa360f0c','SUBMITTED','','2026-12-25 07:24:02.644206');
INSERT INTO "job_events" VALUES(5,'a75eb811bc2f954b','STARTED','Attempt 1','2026-12-25 07:24:02.663182');
INSERT INTO "job_events" VALUES(6,'a75eb811bc2f954b','COMPLETED','/data/home/parts/a75eb811bc2f954b/done/1.zip','2026-12-25 07:24:02.731736');
INSERT INTO "job_events" VALUES(7,'61fc90ecea944c32','STARTED','Attempt 1','2026-12-25 07:24:02.742965');
INSERT INTO "job_events" VALUES(8,'61fc90ecea944c32','COMPLETED','/data/out/r1/a','2026-12-25 07:24:02.843292');
INSERT INTO "job_events" VALUES(9,'87e042a15ad081fb','STARTED','Attempt 1','2026-12-25 07:24:02.858305');
INSERT INTO "job_events" VALUES(10,'87e042a15ad081fb','COMPLETED','/data/out/127.0.0.1/1 [06a578a8].mp4','2026-12-25 07:24:02.915762');
INSERT INTO "job_events" VALUES(11,'1860ddeffa360f0c','STARTED','Attempt 1','2026-12-25 07:24:02.922382');
INSERT INTO "job_events" VALUES(12,'1860ddeffa360f0c','COMPLETED','','2026-12-25 07:24:02.946947');
INSERT INTO "job_events" VALUES(13,'4df4b717524fe7dd','SUBMITTED','','2026-12-25 07:24:02.966345');
INSERT INTO "job_events" VALUES(14,'f57881e1521c6a4b','SUBMITTED','','2026-12-25 07:24:02.966345');
INSERT INTO "job_events" VALUES(15,'b64cf8d75e8f434a','SUBMITTED','','2026-12-25 07:24:02.978269');
INSERT INTO "job_events" VALUES(16,'ebb9dbcd79837638','SUBMITTED','','2026-12-25 07:24:02.983270');
INSERT INTO "job_events" VALUES(17,'4df4b717524fe7dd','STARTED','Attempt 1','2026-12-25 07:24:02.989827');
INSERT INTO "job_events" VALUES(18,'4df4b717524fe7dd','FAILED','NOT_FOUND: http://127.0.0.1:53683/2.zip answered 404 Not Found','2026-12-25 07:24:02.994257');
INSERT INTO "job_events" VALUES(19,'f57881e1521c6a4b','STARTED','Attempt 1','2026-12-25 07:24:02.999547');
INSERT INTO "job_events" VALUES(20,'f57881e1521c6a4b','FAILED','PART_FAILED: Cannot extract: 2.zip failed (http://127.0.0.1:53683/2.zip answered 404 Not Found)','2026-12-25 07:24:03.002876');
INSERT INTO "job_events" VALUES(21,'b64cf8d75e8f434a','STARTED','Attempt 1','2026-12-25 07:24:03.007725');
INSERT INTO "job_events" VALUES(22,'b64cf8d75e8f434a','FAILED','REMOVED: The post was removed, or never existed (the link answered 404)','2026-12-25 07:24:03.015298');
INSERT INTO "job_events" VALUES(23,'ebb9dbcd79837638','STARTED','Attempt 1','2026-12-25 07:24:03.019225');
INSERT INTO "job_events" VALUES(24,'ebb9dbcd79837638','FAILED','NOT_FOUND: AO3 has no such work: it was deleted, or never existed','2026-12-25 07:24:03.030642');
INSERT INTO "job_events" VALUES(25,'b702bd3df9761988','SUBMITTED','','2026-12-25 07:24:03.123050');
INSERT INTO "job_events" VALUES(26,'f9b76e830bd2e46a','SUBMITTED','','2026-12-25 07:24:03.123050');
INSERT INTO "job_events" VALUES(27,'bb41589cb3631f30','SUBMITTED','','2026-12-25 07:24:03.137642');
INSERT INTO "job_events" VALUES(28,'3ef1791484562d4f','SUBMITTED','','2026-12-25 07:24:03.144373');
INSERT INTO "job_events" VALUES(29,'b702bd3df9761988','CANCELLED','','2026-12-25 07:24:03.153202');
INSERT INTO "job_events" VALUES(30,'f9b76e830bd2e46a','CANCELLED','','2026-12-25 07:24:03.165999');
INSERT INTO "job_events" VALUES(31,'bb41589cb3631f30','CANCELLED','','2026-12-25 07:24:03.176919');
INSERT INTO "job_events" VALUES(32,'3ef1791484562d4f','CANCELLED','','2026-12-25 07:24:03.183098');
INSERT INTO "job_events" VALUES(33,'b6706f326e8b5c83','SUBMITTED','','2026-12-25 07:24:03.267895');
INSERT INTO "job_events" VALUES(34,'135317c15b778b14','SUBMITTED','','2026-12-25 07:24:03.267895');
INSERT INTO "job_events" VALUES(35,'4471eec177210372','SUBMITTED','','2026-12-25 07:24:03.277983');
INSERT INTO "job_events" VALUES(36,'f27348732045a95b','SUBMITTED','','2026-12-25 07:24:03.282152');
INSERT INTO "job_events" VALUES(37,'b6706f326e8b5c83','STARTED','Attempt 1','2026-12-25 07:24:03.289011');
INSERT INTO "job_events" VALUES(38,'b6706f326e8b5c83','COMPLETED','/data/home/parts/b6706f326e8b5c83/done/4.zip','2026-12-25 07:24:03.294767');
INSERT INTO "job_events" VALUES(39,'54fc98cf847e4cdd','SUBMITTED','','2026-12-25 07:24:03.299624');
INSERT INTO "job_events" VALUES(40,'54fc98cf847e4cdd','STARTED','Attempt 1','2026-12-25 07:24:03.303763');
INSERT INTO "job_events" VALUES(41,'135317c15b778b14','STARTED','Attempt 1','2026-12-25 07:24:03.304378');
INSERT INTO "job_events" VALUES(42,'4471eec177210372','STARTED','Attempt 1','2026-12-25 07:24:03.304738');
INSERT INTO "job_events" VALUES(43,'f27348732045a95b','STARTED','Attempt 1','2026-12-25 07:24:03.305068');
INSERT INTO "job_events" VALUES(44,'bf73fa9286921673','SUBMITTED','','2026-12-25 07:24:03.388172');
INSERT INTO "job_events" VALUES(45,'5cfcfccc01c68b65','SUBMITTED','','2026-12-25 07:24:03.388172');
INSERT INTO "job_events" VALUES(46,'2221ef51a71e1507','SUBMITTED','','2026-12-25 07:24:03.399273');
INSERT INTO "job_events" VALUES(47,'244ead0e2dd3bf62','SUBMITTED','','2026-12-25 07:24:03.408366');
CREATE TABLE job_secrets (
	job_id TEXT NOT NULL, 
	data JSON NOT NULL, 
	PRIMARY KEY (job_id), 
	CONSTRAINT fk_job_secrets_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "job_secrets" VALUES('f57881e1521c6a4b','{"parts": {"4df4b717524fe7dd": {}}, "password": "saved"}');
INSERT INTO "job_secrets" VALUES('b64cf8d75e8f434a','{"access": {"origin": "http://127.0.0.1:53683", "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('ebb9dbcd79837638','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('f9b76e830bd2e46a','{"parts": {"b702bd3df9761988": {}}, "password": "saved"}');
INSERT INTO "job_secrets" VALUES('bb41589cb3631f30','{"access": {"origin": "http://127.0.0.1:53683", "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('3ef1791484562d4f','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('135317c15b778b14','{"parts": {"b6706f326e8b5c83": {}}, "password": "saved"}');
INSERT INTO "job_secrets" VALUES('4471eec177210372','{"access": {"origin": "http://127.0.0.1:53683", "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('f27348732045a95b','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('5cfcfccc01c68b65','{"parts": {"bf73fa9286921673": {}}, "password": "saved"}');
INSERT INTO "job_secrets" VALUES('2221ef51a71e1507','{"access": {"origin": "http://127.0.0.1:53683", "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('244ead0e2dd3bf62','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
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
	result JSON NOT NULL, 
	PRIMARY KEY (seq), 
	CONSTRAINT uq_jobs_id UNIQUE (id)
);
INSERT INTO "jobs" VALUES(1,'a75eb811bc2f954b','download','downloads','COMPLETED','download:3f5ecdda06f37b6f48569bfb0c82722c','8880dc749ae01b64','1.zip','/data/home/parts/a75eb811bc2f954b','http://127.0.0.1:53683/1.zip','r1','a','/data/out/r1/a',1,1,100,1,3,2,114,114,NULL,NULL,NULL,NULL,'2026-12-25 07:24:02.663182','2026-12-25 07:24:02.731736','2026-12-25 07:24:02.552382','2026-12-25 07:24:02.731736','2026-12-25 07:24:02.552382',NULL,'host/boot/1',NULL,NULL,NULL,'{"size": 114}');
INSERT INTO "jobs" VALUES(2,'61fc90ecea944c32','extract','extracts','COMPLETED','extract:a84538ca76f0243e88426a7bf9d6d882','8880dc749ae01b64','1.zip','/data/home/parts/61fc90ecea944c32',NULL,'r1','a','/data/out/r1/a',1,1,100,1,3,2,4,4,NULL,NULL,NULL,NULL,'2026-12-25 07:24:02.742965','2026-12-25 07:24:02.843292','2026-12-25 07:24:02.552382','2026-12-25 07:24:02.843292','2026-12-25 07:24:02.552382',NULL,'host/boot/1','/data/out/r1/a',NULL,NULL,'{"format": "zip", "engine": "standard library", "files": 1, "size": 4, "encoding": null, "encoding_guessed": false}');
INSERT INTO "jobs" VALUES(3,'87e042a15ad081fb','media','media','COMPLETED','media:4b73c963840793ec49275edeac557811','6fdf46102c2fd292','1','/data/home/parts/87e042a15ad081fb','http://127.0.0.1:53683/1.mp4',NULL,NULL,'/data/out',1,1,100,1,3,2,13772,13772,NULL,NULL,NULL,NULL,'2026-12-25 07:24:02.858305','2026-12-25 07:24:02.915762','2026-12-25 07:24:02.630215','2026-12-25 07:24:02.915762','2026-12-25 07:24:02.630215',NULL,'host/boot/1','/data/out/127.0.0.1/1 [06a578a8].mp4',NULL,NULL,'{"files": ["/data/out/127.0.0.1/1 [06a578a8].mp4"], "thumbnail": "/data/out/127.0.0.1/1 [06a578a8].jpg", "source_type": "direct", "account": "127.0.0.1", "title": "1", "source_url": "http://127.0.0.1:53683/1.mp4", "post_id": null}');
INSERT INTO "jobs" VALUES(4,'1860ddeffa360f0c','fic','ao3','COMPLETED','fic:work:1','34eff841284c3418','A Work','/data/home/parts/1860ddeffa360f0c','https://archiveofourown.org/works/1',NULL,NULL,NULL,0,1,100,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:24:02.922382','2026-12-25 07:24:02.946947','2026-12-25 07:24:02.644206','2026-12-25 07:24:02.946947','2026-12-25 07:24:02.644206',NULL,'host/boot/1',NULL,NULL,NULL,'{"id": 1, "title": "A Work", "authors": ["writer"], "rating": "Mature", "warnings": ["No Archive Warnings Apply"], "categories": ["Gen"], "fandoms": ["Original Work"], "relationships": [], "characters": [], "freeforms": [], "language": "English", "updated": "2024-05-31", "chapters_posted": 1, "chapters_total": 1, "complete": true, "words": 1200, "kudos": 0, "hits": 0, "bookmarks": 0, "comments": 0, "type": "work", "url": "https://archiveofourown.org/works/1", "summary": "It begins.", "anonymous": false, "restricted": false, "published": "2024-05-31", "series": [], "original_authors": []}');
INSERT INTO "jobs" VALUES(5,'4df4b717524fe7dd','download','downloads','FAILED','download:616366bb19f6cd4a82ba4cc7282d29b7','01e9f247623ddcb0','2.zip','/data/home/parts/4df4b717524fe7dd','http://127.0.0.1:53683/2.zip','r2','a','/data/out/r2/a',1,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:24:02.989827','2026-12-25 07:24:02.994257','2026-12-25 07:24:02.966345','2026-12-25 07:24:02.994257','2026-12-25 07:24:02.966345',NULL,'host/boot/1',NULL,'NOT_FOUND','http://127.0.0.1:53683/2.zip answered 404 Not Found','{}');
INSERT INTO "jobs" VALUES(6,'f57881e1521c6a4b','extract','extracts','FAILED','extract:9f28037134ac3761c1af950f08bdfb90','01e9f247623ddcb0','2.zip','/data/home/parts/f57881e1521c6a4b',NULL,'r2','a','/data/out/r2/a',1,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:24:02.999547','2026-12-25 07:24:03.002876','2026-12-25 07:24:02.966345','2026-12-25 07:24:03.002876','2026-12-25 07:24:02.966345',NULL,'host/boot/1',NULL,'PART_FAILED','Cannot extract: 2.zip failed (http://127.0.0.1:53683/2.zip answered 404 Not Found)','{}');
INSERT INTO "jobs" VALUES(7,'b64cf8d75e8f434a','media','media','FAILED','media:dc548ea636c5aad010ec898704f0b935','4122d6b19cea88b3','127.0.0.1:53683/2.mp4','/data/home/parts/b64cf8d75e8f434a','http://127.0.0.1:53683/2.mp4',NULL,NULL,'/data/out',1,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:24:03.007725','2026-12-25 07:24:03.015298','2026-12-25 07:24:02.978269','2026-12-25 07:24:03.015298','2026-12-25 07:24:02.978269',NULL,'host/boot/1',NULL,'REMOVED','The post was removed, or never existed (the link answered 404)','{}');
INSERT INTO "jobs" VALUES(8,'ebb9dbcd79837638','fic','ao3','FAILED','fic:work:2','ff4192f109d1679f','https://archiveofourown.org/works/2','/data/home/parts/ebb9dbcd79837638','https://archiveofourown.org/works/2',NULL,NULL,NULL,0,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:24:03.019225','2026-12-25 07:24:03.030642','2026-12-25 07:24:02.983270','2026-12-25 07:24:03.030642','2026-12-25 07:24:02.983270',NULL,'host/boot/1',NULL,'NOT_FOUND','AO3 has no such work: it was deleted, or never existed','{}');
INSERT INTO "jobs" VALUES(9,'b702bd3df9761988','download','downloads','CANCELLED','download:a444a7b0d86a0b4abfdba55b1cf8cf92','7e703ee7ba0b1ccb','3.zip','/data/home/parts/b702bd3df9761988','http://127.0.0.1:53683/3.zip','r3','a','/data/out/r3/a',1,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:24:03.153202','2026-12-25 07:24:03.123050','2026-12-25 07:24:03.153202','2026-12-25 07:24:03.123050',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(10,'f9b76e830bd2e46a','extract','extracts','CANCELLED','extract:532290a602a6fab46d45fbf8eb4177c9','7e703ee7ba0b1ccb','3.zip','/data/home/parts/f9b76e830bd2e46a',NULL,'r3','a','/data/out/r3/a',1,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:24:03.165999','2026-12-25 07:24:03.123050','2026-12-25 07:24:03.165999','2026-12-25 07:24:03.123050',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(11,'bb41589cb3631f30','media','media','CANCELLED','media:5b983e4a852663665dfce2975022ce24','6117bfdb8642b11c','127.0.0.1:53683/3.mp4','/data/home/parts/bb41589cb3631f30','http://127.0.0.1:53683/3.mp4',NULL,NULL,'/data/out',1,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:24:03.176919','2026-12-25 07:24:03.137642','2026-12-25 07:24:03.176919','2026-12-25 07:24:03.137642',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(12,'3ef1791484562d4f','fic','ao3','CANCELLED','fic:work:3','77b00f9ba2f4fa9e','https://archiveofourown.org/works/3','/data/home/parts/3ef1791484562d4f','https://archiveofourown.org/works/3',NULL,NULL,NULL,0,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:24:03.183098','2026-12-25 07:24:03.144373','2026-12-25 07:24:03.183098','2026-12-25 07:24:03.144373',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(13,'b6706f326e8b5c83','download','downloads','COMPLETED','download:90e06b2566c1d516bb636188eb9d19bf','276533bf1980c9d9','4.zip','/data/home/parts/b6706f326e8b5c83','http://127.0.0.1:53683/4.zip','r4','a','/data/out/r4/a',1,1,100,1,3,2,114,114,NULL,NULL,NULL,NULL,'2026-12-25 07:24:03.289011','2026-12-25 07:24:03.294767','2026-12-25 07:24:03.267895','2026-12-25 07:24:03.294767','2026-12-25 07:24:03.267895',NULL,'host/boot/1','/data/home/parts/b6706f326e8b5c83/done/4.zip',NULL,NULL,'{"size": 114}');
INSERT INTO "jobs" VALUES(14,'135317c15b778b14','extract','extracts','IN_PROGRESS','extract:f7ca0453163a99e283d35709b42ebbd0','276533bf1980c9d9','4.zip','/data/home/parts/135317c15b778b14',NULL,'r4','a','/data/out/r4/a',1,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2026-12-25 07:24:18.304378','2026-12-25 07:24:03.304378',NULL,'2026-12-25 07:24:03.267895','2026-12-25 07:24:03.304378','2026-12-25 07:24:03.267895',NULL,'host/boot/1',NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(15,'4471eec177210372','media','media','IN_PROGRESS','media:e433e1c70c2d2fba1ac12c0f2ddfc1c0','379ee2cee059c771','127.0.0.1:53683/4.mp4','/data/home/parts/4471eec177210372','http://127.0.0.1:53683/4.mp4',NULL,NULL,'/data/out',1,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2026-12-25 07:24:18.304738','2026-12-25 07:24:03.304738',NULL,'2026-12-25 07:24:03.277983','2026-12-25 07:24:03.304738','2026-12-25 07:24:03.277983',NULL,'host/boot/1',NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(16,'f27348732045a95b','fic','ao3','IN_PROGRESS','fic:work:4','7e10fbc6a35a5b51','https://archiveofourown.org/works/4','/data/home/parts/f27348732045a95b','https://archiveofourown.org/works/4',NULL,NULL,NULL,0,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2026-12-25 07:24:18.305068','2026-12-25 07:24:03.305068',NULL,'2026-12-25 07:24:03.282152','2026-12-25 07:24:03.305068','2026-12-25 07:24:03.282152',NULL,'host/boot/1',NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(17,'54fc98cf847e4cdd','download','downloads','IN_PROGRESS','download:a823f93f46076f40031477ba50c761f3','702de7375241637e','running.bin','/data/home/parts/54fc98cf847e4cdd','http://127.0.0.1:53683/running.bin',NULL,NULL,'/data/out',1,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2026-12-25 07:24:18.303763','2026-12-25 07:24:03.303763',NULL,'2026-12-25 07:24:03.299624','2026-12-25 07:24:03.303763','2026-12-25 07:24:03.299624',NULL,'host/boot/1',NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(18,'bf73fa9286921673','download','downloads','PENDING','download:234d88725968ab92069640ca589c1942','6dab2504bc2fee90','5.zip','/data/home/parts/bf73fa9286921673','http://127.0.0.1:53683/5.zip','r5','a','/data/out/r5/a',1,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:24:03.388172','2026-12-25 07:24:03.388172','2026-12-25 07:24:03.388172',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(19,'5cfcfccc01c68b65','extract','extracts','PENDING','extract:6942cf60c55f4b009b07fbc00202de00','6dab2504bc2fee90','5.zip','/data/home/parts/5cfcfccc01c68b65',NULL,'r5','a','/data/out/r5/a',1,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:24:03.388172','2026-12-25 07:24:03.388172','2026-12-25 07:24:03.388172',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(20,'2221ef51a71e1507','media','media','PENDING','media:7742321c61aa34c59758873327189e35','9a940f835d55191f','127.0.0.1:53683/5.mp4','/data/home/parts/2221ef51a71e1507','http://127.0.0.1:53683/5.mp4',NULL,NULL,'/data/out',1,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:24:03.399273','2026-12-25 07:24:03.399273','2026-12-25 07:24:03.399273',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(21,'244ead0e2dd3bf62','fic','ao3','PENDING','fic:work:5','3ad19b9feb7de7de','https://archiveofourown.org/works/5','/data/home/parts/244ead0e2dd3bf62','https://archiveofourown.org/works/5',NULL,NULL,NULL,0,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:24:03.408366','2026-12-25 07:24:03.408366','2026-12-25 07:24:03.408366',NULL,NULL,NULL,NULL,NULL,'{}');
CREATE TABLE media_requests (
	job_id TEXT NOT NULL, 
	overwrite BOOLEAN NOT NULL, 
	max_height INTEGER, 
	saved_key TEXT, 
	CONSTRAINT pk_media_requests PRIMARY KEY (job_id), 
	CONSTRAINT fk_media_requests_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "media_requests" VALUES('87e042a15ad081fb',0,NULL,'media:4b73c963840793ec49275edeac557811');
INSERT INTO "media_requests" VALUES('b64cf8d75e8f434a',0,NULL,NULL);
INSERT INTO "media_requests" VALUES('bb41589cb3631f30',0,NULL,NULL);
INSERT INTO "media_requests" VALUES('4471eec177210372',0,NULL,NULL);
INSERT INTO "media_requests" VALUES('2221ef51a71e1507',0,NULL,NULL);
CREATE TABLE queue_holds (
	id INTEGER NOT NULL, 
	queue TEXT NOT NULL, 
	type TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	ends_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "queue_holds" VALUES(1,'media','pause','The media queue is paused','2026-12-25 07:24:03.419451',NULL);
CREATE TABLE webhook_messages (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	next_attempt_at DATETIME NOT NULL, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "webhook_messages" VALUES('msg_473b5faf9d531b7a00f4ce2f','{"type": "job.finished", "timestamp": "2026-12-25T07:24:02.731736+00:00", "job": {"id": "a75eb811bc2f954b", "kind": "download", "status": "COMPLETED", "name": "1.zip", "url": "http://127.0.0.1:53683/1.zip", "release_id": "r1", "asset_id": "a", "queue": "downloads", "trace_id": "8880dc749ae01b64", "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 114, "bytes_total": 114, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": "/data/home/parts/a75eb811bc2f954b/done/1.zip", "error": null, "result": {"size": 114}, "created_at": "2026-12-25T07:24:02.552382Z", "updated_at": "2026-12-25T07:24:02.731736Z", "started_at": "2026-12-25T07:24:02.663182Z", "finished_at": "2026-12-25T07:24:02.731736Z"}}',0,'2026-12-25 07:24:02.731736','2026-12-25 07:24:02.731736');
INSERT INTO "webhook_messages" VALUES('msg_7d04f61cb3f426d3d09d7f1f','{"type": "job.finished", "timestamp": "2026-12-25T07:24:02.843292+00:00", "job": {"id": "61fc90ecea944c32", "kind": "extract", "status": "COMPLETED", "name": "1.zip", "url": null, "release_id": "r1", "asset_id": "a", "queue": "extracts", "trace_id": "8880dc749ae01b64", "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 4, "bytes_total": 4, "bytes_per_second": null, "note": null, "waiting": null, "parts": ["a75eb811bc2f954b"], "output": "/data/out/r1/a", "error": null, "result": {"format": "zip", "engine": "standard library", "files": 1, "size": 4, "encoding": null, "encoding_guessed": false}, "created_at": "2026-12-25T07:24:02.552382Z", "updated_at": "2026-12-25T07:24:02.843292Z", "started_at": "2026-12-25T07:24:02.742965Z", "finished_at": "2026-12-25T07:24:02.843292Z"}}',0,'2026-12-25 07:24:02.843292','2026-12-25 07:24:02.843292');
INSERT INTO "webhook_messages" VALUES('msg_613edc18d67952e95384cfd1','{"type": "job.finished", "timestamp": "2026-12-25T07:24:02.915762+00:00", "job": {"id": "87e042a15ad081fb", "kind": "media", "status": "COMPLETED", "name": "1", "url": "http://127.0.0.1:53683/1.mp4", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "6fdf46102c2fd292", "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 13772, "bytes_total": 13772, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": "/data/out/127.0.0.1/1 [06a578a8].mp4", "error": null, "result": {"files": ["/data/out/127.0.0.1/1 [06a578a8].mp4"], "thumbnail": "/data/out/127.0.0.1/1 [06a578a8].jpg", "source_type": "direct", "account": "127.0.0.1", "title": "1", "source_url": "http://127.0.0.1:53683/1.mp4", "post_id": null}, "created_at": "2026-12-25T07:24:02.630215Z", "updated_at": "2026-12-25T07:24:02.915762Z", "started_at": "2026-12-25T07:24:02.858305Z", "finished_at": "2026-12-25T07:24:02.915762Z"}}',0,'2026-12-25 07:24:02.915762','2026-12-25 07:24:02.915762');
INSERT INTO "webhook_messages" VALUES('msg_75710dd1973753f3102f3dd9','{"type": "job.finished", "timestamp": "2026-12-25T07:24:02.946947+00:00", "job": {"id": "1860ddeffa360f0c", "kind": "fic", "status": "COMPLETED", "name": "A Work", "url": "https://archiveofourown.org/works/1", "release_id": null, "asset_id": null, "queue": "ao3", "trace_id": "34eff841284c3418", "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": null, "result": {"id": 1, "title": "A Work", "authors": ["writer"], "rating": "Mature", "warnings": ["No Archive Warnings Apply"], "categories": ["Gen"], "fandoms": ["Original Work"], "relationships": [], "characters": [], "freeforms": [], "language": "English", "updated": "2024-05-31", "chapters_posted": 1, "chapters_total": 1, "complete": true, "words": 1200, "kudos": 0, "hits": 0, "bookmarks": 0, "comments": 0, "type": "work", "url": "https://archiveofourown.org/works/1", "summary": "It begins.", "anonymous": false, "restricted": false, "published": "2024-05-31", "series": [], "original_authors": []}, "created_at": "2026-12-25T07:24:02.644206Z", "updated_at": "2026-12-25T07:24:02.946947Z", "started_at": "2026-12-25T07:24:02.922382Z", "finished_at": "2026-12-25T07:24:02.946947Z"}}',0,'2026-12-25 07:24:02.946947','2026-12-25 07:24:02.946947');
INSERT INTO "webhook_messages" VALUES('msg_01fd3acdbde4a7215651341b','{"type": "job.finished", "timestamp": "2026-12-25T07:24:02.994257+00:00", "job": {"id": "4df4b717524fe7dd", "kind": "download", "status": "FAILED", "name": "2.zip", "url": "http://127.0.0.1:53683/2.zip", "release_id": "r2", "asset_id": "a", "queue": "downloads", "trace_id": "01e9f247623ddcb0", "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": {"code": "NOT_FOUND", "message": "http://127.0.0.1:53683/2.zip answered 404 Not Found"}, "result": {}, "created_at": "2026-12-25T07:24:02.966345Z", "updated_at": "2026-12-25T07:24:02.994257Z", "started_at": "2026-12-25T07:24:02.989827Z", "finished_at": "2026-12-25T07:24:02.994257Z"}}',0,'2026-12-25 07:24:02.994257','2026-12-25 07:24:02.994257');
INSERT INTO "webhook_messages" VALUES('msg_7dd3952876c532b14b59b070','{"type": "job.finished", "timestamp": "2026-12-25T07:24:03.002876+00:00", "job": {"id": "f57881e1521c6a4b", "kind": "extract", "status": "FAILED", "name": "2.zip", "url": null, "release_id": "r2", "asset_id": "a", "queue": "extracts", "trace_id": "01e9f247623ddcb0", "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": ["4df4b717524fe7dd"], "output": null, "error": {"code": "PART_FAILED", "message": "Cannot extract: 2.zip failed (http://127.0.0.1:53683/2.zip answered 404 Not Found)"}, "result": {}, "created_at": "2026-12-25T07:24:02.966345Z", "updated_at": "2026-12-25T07:24:03.002876Z", "started_at": "2026-12-25T07:24:02.999547Z", "finished_at": "2026-12-25T07:24:03.002876Z"}}',0,'2026-12-25 07:24:03.002876','2026-12-25 07:24:03.002876');
INSERT INTO "webhook_messages" VALUES('msg_da13aa6529217e10158c59af','{"type": "job.finished", "timestamp": "2026-12-25T07:24:03.015298+00:00", "job": {"id": "b64cf8d75e8f434a", "kind": "media", "status": "FAILED", "name": "127.0.0.1:53683/2.mp4", "url": "http://127.0.0.1:53683/2.mp4", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "4122d6b19cea88b3", "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": {"code": "REMOVED", "message": "The post was removed, or never existed (the link answered 404)"}, "result": {}, "created_at": "2026-12-25T07:24:02.978269Z", "updated_at": "2026-12-25T07:24:03.015298Z", "started_at": "2026-12-25T07:24:03.007725Z", "finished_at": "2026-12-25T07:24:03.015298Z"}}',0,'2026-12-25 07:24:03.015298','2026-12-25 07:24:03.015298');
INSERT INTO "webhook_messages" VALUES('msg_f0c8a28f2f556ee8a28752ef','{"type": "job.finished", "timestamp": "2026-12-25T07:24:03.030642+00:00", "job": {"id": "ebb9dbcd79837638", "kind": "fic", "status": "FAILED", "name": "https://archiveofourown.org/works/2", "url": "https://archiveofourown.org/works/2", "release_id": null, "asset_id": null, "queue": "ao3", "trace_id": "ff4192f109d1679f", "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": {"code": "NOT_FOUND", "message": "AO3 has no such work: it was deleted, or never existed"}, "result": {}, "created_at": "2026-12-25T07:24:02.983270Z", "updated_at": "2026-12-25T07:24:03.030642Z", "started_at": "2026-12-25T07:24:03.019225Z", "finished_at": "2026-12-25T07:24:03.030642Z"}}',0,'2026-12-25 07:24:03.030642','2026-12-25 07:24:03.030642');
INSERT INTO "webhook_messages" VALUES('msg_1870c7b7a4ebbe7ea6f6c760','{"type": "job.finished", "timestamp": "2026-12-25T07:24:03.153202+00:00", "job": {"id": "b702bd3df9761988", "kind": "download", "status": "CANCELLED", "name": "3.zip", "url": "http://127.0.0.1:53683/3.zip", "release_id": "r3", "asset_id": "a", "queue": "downloads", "trace_id": "7e703ee7ba0b1ccb", "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": null, "result": {}, "created_at": "2026-12-25T07:24:03.123050Z", "updated_at": "2026-12-25T07:24:03.153202Z", "started_at": null, "finished_at": "2026-12-25T07:24:03.153202Z"}}',0,'2026-12-25 07:24:03.153202','2026-12-25 07:24:03.153202');
INSERT INTO "webhook_messages" VALUES('msg_f61cdbead23a53aff14a9c7b','{"type": "job.finished", "timestamp": "2026-12-25T07:24:03.165999+00:00", "job": {"id": "f9b76e830bd2e46a", "kind": "extract", "status": "CANCELLED", "name": "3.zip", "url": null, "release_id": "r3", "asset_id": "a", "queue": "extracts", "trace_id": "7e703ee7ba0b1ccb", "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": null, "result": {}, "created_at": "2026-12-25T07:24:03.123050Z", "updated_at": "2026-12-25T07:24:03.165999Z", "started_at": null, "finished_at": "2026-12-25T07:24:03.165999Z"}}',0,'2026-12-25 07:24:03.165999','2026-12-25 07:24:03.165999');
INSERT INTO "webhook_messages" VALUES('msg_e8ae860bb8799f6e59cc19ef','{"type": "job.finished", "timestamp": "2026-12-25T07:24:03.176919+00:00", "job": {"id": "bb41589cb3631f30", "kind": "media", "status": "CANCELLED", "name": "127.0.0.1:53683/3.mp4", "url": "http://127.0.0.1:53683/3.mp4", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "6117bfdb8642b11c", "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": null, "result": {}, "created_at": "2026-12-25T07:24:03.137642Z", "updated_at": "2026-12-25T07:24:03.176919Z", "started_at": null, "finished_at": "2026-12-25T07:24:03.176919Z"}}',0,'2026-12-25 07:24:03.176919','2026-12-25 07:24:03.176919');
INSERT INTO "webhook_messages" VALUES('msg_841d55c2ce98eb19c6757462','{"type": "job.finished", "timestamp": "2026-12-25T07:24:03.183098+00:00", "job": {"id": "3ef1791484562d4f", "kind": "fic", "status": "CANCELLED", "name": "https://archiveofourown.org/works/3", "url": "https://archiveofourown.org/works/3", "release_id": null, "asset_id": null, "queue": "ao3", "trace_id": "77b00f9ba2f4fa9e", "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": null, "result": {}, "created_at": "2026-12-25T07:24:03.144373Z", "updated_at": "2026-12-25T07:24:03.183098Z", "started_at": null, "finished_at": "2026-12-25T07:24:03.183098Z"}}',0,'2026-12-25 07:24:03.183098','2026-12-25 07:24:03.183098');
INSERT INTO "webhook_messages" VALUES('msg_6259987816376eff9e8bcaf4','{"type": "job.finished", "timestamp": "2026-12-25T07:24:03.294767+00:00", "job": {"id": "b6706f326e8b5c83", "kind": "download", "status": "COMPLETED", "name": "4.zip", "url": "http://127.0.0.1:53683/4.zip", "release_id": "r4", "asset_id": "a", "queue": "downloads", "trace_id": "276533bf1980c9d9", "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 114, "bytes_total": 114, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": "/data/home/parts/b6706f326e8b5c83/done/4.zip", "error": null, "result": {"size": 114}, "created_at": "2026-12-25T07:24:03.267895Z", "updated_at": "2026-12-25T07:24:03.294767Z", "started_at": "2026-12-25T07:24:03.289011Z", "finished_at": "2026-12-25T07:24:03.294767Z"}}',0,'2026-12-25 07:24:03.294767','2026-12-25 07:24:03.294767');
CREATE TABLE webhook_release_checks (
	id TEXT NOT NULL, 
	release_id TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "webhook_release_checks" VALUES('3b45f3ee631e59a9cc79841b','r1');
INSERT INTO "webhook_release_checks" VALUES('e0409c3e9940b447cdffcf7c','r1');
INSERT INTO "webhook_release_checks" VALUES('dcb45c99a4098c9ddbb6cc40','r2');
INSERT INTO "webhook_release_checks" VALUES('4ead9f215c920b04dfa6532a','r2');
INSERT INTO "webhook_release_checks" VALUES('4e449ef5d3a30384c067412f','r3');
INSERT INTO "webhook_release_checks" VALUES('b630136740c24cb1835b6e3f','r3');
INSERT INTO "webhook_release_checks" VALUES('7173e1589431e2b8bc8ec173','r4');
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
CREATE VIEW download_queue AS SELECT j.id, j.release_id, j.release_asset_id, j.target_directory, j.status,
    j.progress_percent, j.attempt, j.max_attempts, j.next_attempt_after, j.created_at, j.url FROM jobs j WHERE j.kind = 'download';
CREATE VIEW extract_queue AS SELECT j.id, j.release_id, j.release_asset_id, j.target_directory, j.status,
    j.progress_percent, j.attempt, j.max_attempts, j.next_attempt_after, j.created_at, e.archive_path FROM jobs j JOIN extracts e ON e.job_id = j.id;
CREATE INDEX ix_fic_subscribers_job_id ON fic_subscribers (job_id);
CREATE INDEX ix_fic_subscribers_review_id ON fic_subscribers (review_id);
CREATE INDEX ix_fic_subscribers_server_id ON fic_subscribers (server_id);
CREATE INDEX ix_fic_notices_subject ON fic_notices (subject);
CREATE INDEX ix_media_requests_saved_key ON media_requests (saved_key);
CREATE INDEX ix_webhook_messages_next_attempt_at ON webhook_messages (next_attempt_at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('fic_recs',1);
INSERT INTO "sqlite_sequence" VALUES('fic_notices',3);
COMMIT;
