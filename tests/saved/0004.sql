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
INSERT INTO "downloads" VALUES('9464c9dd5432022a','part',NULL,'89c2388b58bfceef',NULL,'{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}');
INSERT INTO "downloads" VALUES('63f4d99a4db7b366','part',NULL,'3a9b5d25181d721f',NULL,'{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}');
INSERT INTO "downloads" VALUES('6215829568fa29e9','part',NULL,'4d14ee414c434b94',NULL,'{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}');
INSERT INTO "downloads" VALUES('5869a6ea1151507c','part',NULL,'efa23c6510d104a2',NULL,'{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}');
INSERT INTO "downloads" VALUES('00c60923cb7d46af','undecided',NULL,NULL,NULL,'{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": true}');
INSERT INTO "downloads" VALUES('c85bb65038be4af2','part',NULL,'0cf9614e26078c5a',NULL,'{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}');
CREATE TABLE extract_download_join (
	id INTEGER NOT NULL, 
	extract_job_id TEXT NOT NULL, 
	download_job_id TEXT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uq_join_pair UNIQUE (extract_job_id, download_job_id), 
	CONSTRAINT fk_extract_download_join_extract_job_id FOREIGN KEY(extract_job_id) REFERENCES jobs (id) ON DELETE CASCADE, 
	CONSTRAINT fk_extract_download_join_download_job_id FOREIGN KEY(download_job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "extract_download_join" VALUES(1,'89c2388b58bfceef','9464c9dd5432022a');
INSERT INTO "extract_download_join" VALUES(2,'3a9b5d25181d721f','63f4d99a4db7b366');
INSERT INTO "extract_download_join" VALUES(3,'efa23c6510d104a2','5869a6ea1151507c');
INSERT INTO "extract_download_join" VALUES(4,'0cf9614e26078c5a','c85bb65038be4af2');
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
INSERT INTO "extracts" VALUES('89c2388b58bfceef','/data/home/parts/9464c9dd5432022a/done/1.zip',0,'["9464c9dd5432022a"]','{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}','["\u00e9.txt"]');
INSERT INTO "extracts" VALUES('3a9b5d25181d721f','/data/home/parts/63f4d99a4db7b366/done/2.zip',0,'["63f4d99a4db7b366"]','{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}','[]');
INSERT INTO "extracts" VALUES('4d14ee414c434b94','/data/home/parts/6215829568fa29e9/done/3.zip',0,'["6215829568fa29e9"]','{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}','[]');
INSERT INTO "extracts" VALUES('efa23c6510d104a2','/data/home/parts/5869a6ea1151507c/done/4.zip',0,'["5869a6ea1151507c"]','{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}','[]');
INSERT INTO "extracts" VALUES('0cf9614e26078c5a','/data/home/parts/c85bb65038be4af2/done/5.zip',0,'["c85bb65038be4af2"]','{"overwrite": false, "limit_rate": null, "encoding": null, "keep_in": null, "own_folder": false}','[]');
CREATE TABLE fic_discord_only_jobs (
	job_id TEXT NOT NULL, 
	CONSTRAINT pk_fic_discord_only_jobs PRIMARY KEY (job_id), 
	CONSTRAINT fk_fic_discord_only_jobs_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "fic_discord_only_jobs" VALUES('b792dd3276025c7e');
INSERT INTO "fic_discord_only_jobs" VALUES('5aaf5b3b2960df86');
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
INSERT INTO "fic_notices" VALUES(1,'reply:1000','c441583a51baac3757a5','{"to": "member", "state": "done", "server_id": 1, "user_id": 1, "channel_id": 5, "message_id": 1000, "url": "https://archiveofourown.org/works/1", "rec_id": 1, "text": "", "alert": false}',0,'2026-12-25 07:06:34.442629');
INSERT INTO "fic_notices" VALUES(2,'reply:1001','f4fed886aa57b27479fe','{"to": "member", "state": "error", "server_id": 1, "user_id": 1, "channel_id": 5, "message_id": 1001, "url": "https://archiveofourown.org/works/2", "rec_id": null, "text": "AO3 has no such work: it was deleted, or never existed.", "alert": true}',0,'2026-12-25 07:06:34.544214');
INSERT INTO "fic_notices" VALUES(3,'reply:1002','b26c16e773062b776f60','{"to": "member", "state": "error", "server_id": 1, "user_id": 1, "channel_id": 5, "message_id": 1002, "url": "https://archiveofourown.org/works/3", "rec_id": null, "text": "The fetch was cancelled.", "alert": true}',0,'2026-12-25 07:06:34.711740');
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
a note','2026-12-25 07:06:34.442629');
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
INSERT INTO "fic_subscribers" VALUES(1,'b792dd3276025c7e',NULL,1,1,'member1',5,1003,'work:4','https://archiveofourown.org/works/4','{"note": "A note", "tags": null, "manual": {"title": null, "authors": null, "summary": null, "rating": null, "words": null}}',0,'2026-12-25 07:06:34.836821');
INSERT INTO "fic_subscribers" VALUES(2,'5aaf5b3b2960df86',NULL,1,1,'member1',5,1004,'work:5','https://archiveofourown.org/works/5','{"note": "A note", "tags": null, "manual": {"title": null, "authors": null, "summary": null, "rating": null, "words": null}}',0,'2026-12-25 07:06:34.993123');
CREATE TABLE gates (
	name TEXT NOT NULL, 
	quiet_since DATETIME NOT NULL, 
	turn BIGINT NOT NULL, 
	errors_in_a_row INTEGER NOT NULL, 
	cooling_down BOOLEAN NOT NULL, 
	CONSTRAINT pk_gates PRIMARY KEY (name)
);
INSERT INTO "gates" VALUES('ao3','2026-12-25 07:06:34.543476',2,0,0);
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
INSERT INTO "job_events" VALUES(1,'9464c9dd5432022a','SUBMITTED','','2026-12-25 07:06:33.951459');
INSERT INTO "job_events" VALUES(2,'89c2388b58bfceef','SUBMITTED','','2026-12-25 07:06:33.951459');
INSERT INTO "job_events" VALUES(3,'aa17068f0f8b6564','SUBMITTED','','2026-12-25 07:06:34.019694');
INSERT INTO "job_events" VALUES(4,'2baebd9187cf5e72','SUBMITTED','','2026-12-25 07:06:34.036938');
INSERT INTO "job_events" VALUES(5,'9464c9dd5432022a','STARTED','Attempt 1','2026-12-25 07:06:34.058121');
INSERT INTO "job_events" VALUES(6,'9464c9dd5432022a','COMPLETED','/data/home/parts/9464c9dd5432022a/done/1.zip','2026-12-25 07:06:34.144922');
INSERT INTO "job_events" VALUES(7,'89c2388b58bfceef','STARTED','Attempt 1','2026-12-25 07:06:34.160009');
INSERT INTO "job_events" VALUES(8,'89c2388b58bfceef','COMPLETED','/data/out/r1/a','2026-12-25 07:06:34.295312');
INSERT INTO "job_events" VALUES(9,'aa17068f0f8b6564','STARTED','Attempt 1','2026-12-25 07:06:34.311521');
INSERT INTO "job_events" VALUES(10,'aa17068f0f8b6564','COMPLETED','/data/out/127.0.0.1/1 [87e4d609].mp4','2026-12-25 07:06:34.383626');
INSERT INTO "job_events" VALUES(11,'2baebd9187cf5e72','STARTED','Attempt 1','2026-12-25 07:06:34.391030');
INSERT INTO "job_events" VALUES(12,'2baebd9187cf5e72','COMPLETED','','2026-12-25 07:06:34.442629');
INSERT INTO "job_events" VALUES(13,'63f4d99a4db7b366','SUBMITTED','','2026-12-25 07:06:34.475398');
INSERT INTO "job_events" VALUES(14,'3a9b5d25181d721f','SUBMITTED','','2026-12-25 07:06:34.475398');
INSERT INTO "job_events" VALUES(15,'1fac40836959a91b','SUBMITTED','','2026-12-25 07:06:34.490347');
INSERT INTO "job_events" VALUES(16,'ac2cbe55bc974608','SUBMITTED','','2026-12-25 07:06:34.498836');
INSERT INTO "job_events" VALUES(17,'63f4d99a4db7b366','STARTED','Attempt 1','2026-12-25 07:06:34.511064');
INSERT INTO "job_events" VALUES(18,'63f4d99a4db7b366','FAILED','NOT_FOUND: http://127.0.0.1:36277/2.zip answered 404 Not Found','2026-12-25 07:06:34.515589');
INSERT INTO "job_events" VALUES(19,'3a9b5d25181d721f','STARTED','Attempt 1','2026-12-25 07:06:34.520860');
INSERT INTO "job_events" VALUES(20,'3a9b5d25181d721f','FAILED','PART_FAILED: Cannot extract: 2.zip failed (http://127.0.0.1:36277/2.zip answered 404 Not Found)','2026-12-25 07:06:34.525369');
INSERT INTO "job_events" VALUES(21,'1fac40836959a91b','STARTED','Attempt 1','2026-12-25 07:06:34.530730');
INSERT INTO "job_events" VALUES(22,'1fac40836959a91b','FAILED','REMOVED: The post was removed, or never existed (the link answered 404)','2026-12-25 07:06:34.534493');
INSERT INTO "job_events" VALUES(23,'ac2cbe55bc974608','STARTED','Attempt 1','2026-12-25 07:06:34.537520');
INSERT INTO "job_events" VALUES(24,'ac2cbe55bc974608','FAILED','NOT_FOUND: AO3 has no such work: it was deleted, or never existed','2026-12-25 07:06:34.544214');
INSERT INTO "job_events" VALUES(25,'6215829568fa29e9','SUBMITTED','','2026-12-25 07:06:34.642440');
INSERT INTO "job_events" VALUES(26,'4d14ee414c434b94','SUBMITTED','','2026-12-25 07:06:34.642440');
INSERT INTO "job_events" VALUES(27,'90bff9aec43e0a32','SUBMITTED','','2026-12-25 07:06:34.658589');
INSERT INTO "job_events" VALUES(28,'84bebc571415c245','SUBMITTED','','2026-12-25 07:06:34.664306');
INSERT INTO "job_events" VALUES(29,'6215829568fa29e9','CANCELLED','','2026-12-25 07:06:34.672769');
INSERT INTO "job_events" VALUES(30,'4d14ee414c434b94','CANCELLED','','2026-12-25 07:06:34.683574');
INSERT INTO "job_events" VALUES(31,'90bff9aec43e0a32','CANCELLED','','2026-12-25 07:06:34.703087');
INSERT INTO "job_events" VALUES(32,'84bebc571415c245','CANCELLED','','2026-12-25 07:06:34.711740');
INSERT INTO "job_events" VALUES(33,'5869a6ea1151507c','SUBMITTED','','2026-12-25 07:06:34.816711');
INSERT INTO "job_events" VALUES(34,'efa23c6510d104a2','SUBMITTED','','2026-12-25 07:06:34.816711');
INSERT INTO "job_events" VALUES(35,'f20a3f929cc422bb','SUBMITTED','','2026-12-25 07:06:34.830942');
INSERT INTO "job_events" VALUES(36,'b792dd3276025c7e','SUBMITTED','','2026-12-25 07:06:34.836821');
INSERT INTO "job_events" VALUES(37,'5869a6ea1151507c','STARTED','Attempt 1','2026-12-25 07:06:34.844630');
INSERT INTO "job_events" VALUES(38,'5869a6ea1151507c','COMPLETED','/data/home/parts/5869a6ea1151507c/done/4.zip','2026-12-25 07:06:34.857528');
INSERT INTO "job_events" VALUES(39,'00c60923cb7d46af','SUBMITTED','','2026-12-25 07:06:34.867704');
INSERT INTO "job_events" VALUES(40,'00c60923cb7d46af','STARTED','Attempt 1','2026-12-25 07:06:34.881653');
INSERT INTO "job_events" VALUES(41,'efa23c6510d104a2','STARTED','Attempt 1','2026-12-25 07:06:34.882430');
INSERT INTO "job_events" VALUES(42,'f20a3f929cc422bb','STARTED','Attempt 1','2026-12-25 07:06:34.882871');
INSERT INTO "job_events" VALUES(43,'b792dd3276025c7e','STARTED','Attempt 1','2026-12-25 07:06:34.883216');
INSERT INTO "job_events" VALUES(44,'c85bb65038be4af2','SUBMITTED','','2026-12-25 07:06:34.971268');
INSERT INTO "job_events" VALUES(45,'0cf9614e26078c5a','SUBMITTED','','2026-12-25 07:06:34.971268');
INSERT INTO "job_events" VALUES(46,'055144a9e7bd32f6','SUBMITTED','','2026-12-25 07:06:34.983025');
INSERT INTO "job_events" VALUES(47,'5aaf5b3b2960df86','SUBMITTED','','2026-12-25 07:06:34.993123');
CREATE TABLE job_secrets (
	job_id TEXT NOT NULL, 
	data JSON NOT NULL, 
	PRIMARY KEY (job_id), 
	CONSTRAINT fk_job_secrets_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "job_secrets" VALUES('3a9b5d25181d721f','{"password": "saved"}');
INSERT INTO "job_secrets" VALUES('1fac40836959a91b','{"access": {"origin": "http://127.0.0.1:36277", "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('ac2cbe55bc974608','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('4d14ee414c434b94','{"password": "saved"}');
INSERT INTO "job_secrets" VALUES('90bff9aec43e0a32','{"access": {"origin": "http://127.0.0.1:36277", "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('84bebc571415c245','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('efa23c6510d104a2','{"password": "saved"}');
INSERT INTO "job_secrets" VALUES('f20a3f929cc422bb','{"access": {"origin": "http://127.0.0.1:36277", "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('b792dd3276025c7e','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('0cf9614e26078c5a','{"password": "saved"}');
INSERT INTO "job_secrets" VALUES('055144a9e7bd32f6','{"access": {"origin": "http://127.0.0.1:36277", "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
INSERT INTO "job_secrets" VALUES('5aaf5b3b2960df86','{"access": {"origin": null, "credentials": null, "headers": {}, "cookies": [], "proxies": {}}}');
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
INSERT INTO "jobs" VALUES(1,'9464c9dd5432022a','download','downloads','COMPLETED','download:2cec0bed998c8f8e58f288070499ed0b','d65194decf8b9a48','1.zip','/data/home/parts/9464c9dd5432022a','http://127.0.0.1:36277/1.zip','r1','a','/data/out/r1/a',1,1,100,1,3,2,114,114,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.058121','2026-12-25 07:06:34.144922','2026-12-25 07:06:33.951459','2026-12-25 07:06:34.144922','2026-12-25 07:06:33.951459',NULL,'host/boot/1',NULL,NULL,NULL,'{"size": 114}');
INSERT INTO "jobs" VALUES(2,'89c2388b58bfceef','extract','extracts','COMPLETED','extract:ffab744dfbdac316ce19b5b588fcec53','d65194decf8b9a48','1.zip','/data/home/parts/89c2388b58bfceef',NULL,'r1','a','/data/out/r1/a',1,1,100,1,3,2,4,4,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.160009','2026-12-25 07:06:34.295312','2026-12-25 07:06:33.951459','2026-12-25 07:06:34.295312','2026-12-25 07:06:33.951459',NULL,'host/boot/1','/data/out/r1/a',NULL,NULL,'{"format": "zip", "engine": "standard library", "files": 1, "size": 4, "encoding": null, "encoding_guessed": false}');
INSERT INTO "jobs" VALUES(3,'aa17068f0f8b6564','media','media','COMPLETED','media:c7cc058c715088aa1f2aeff929af60af','f16530a467787648','1','/data/home/parts/aa17068f0f8b6564','http://127.0.0.1:36277/1.mp4',NULL,NULL,'/data/out',1,1,100,1,3,2,13772,13772,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.311521','2026-12-25 07:06:34.383626','2026-12-25 07:06:34.019694','2026-12-25 07:06:34.383626','2026-12-25 07:06:34.019694',NULL,'host/boot/1','/data/out/127.0.0.1/1 [87e4d609].mp4',NULL,NULL,'{"files": ["/data/out/127.0.0.1/1 [87e4d609].mp4"], "thumbnail": "/data/out/127.0.0.1/1 [87e4d609].jpg", "source_type": "direct", "account": "127.0.0.1", "title": "1", "source_url": "http://127.0.0.1:36277/1.mp4", "post_id": null}');
INSERT INTO "jobs" VALUES(4,'2baebd9187cf5e72','fic','ao3','COMPLETED','fic:work:1','f9e25156eee94bca','A Work','/data/home/parts/2baebd9187cf5e72','https://archiveofourown.org/works/1',NULL,NULL,NULL,0,1,100,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.391030','2026-12-25 07:06:34.442629','2026-12-25 07:06:34.036938','2026-12-25 07:06:34.442629','2026-12-25 07:06:34.036938',NULL,'host/boot/1',NULL,NULL,NULL,'{"id": 1, "title": "A Work", "authors": ["writer"], "rating": "Mature", "warnings": ["No Archive Warnings Apply"], "categories": ["Gen"], "fandoms": ["Original Work"], "relationships": [], "characters": [], "freeforms": [], "language": "English", "updated": "2024-05-31", "chapters_posted": 1, "chapters_total": 1, "complete": true, "words": 1200, "kudos": 0, "hits": 0, "bookmarks": 0, "comments": 0, "type": "work", "url": "https://archiveofourown.org/works/1", "summary": "It begins.", "anonymous": false, "restricted": false, "published": "2024-05-31", "series": [], "original_authors": []}');
INSERT INTO "jobs" VALUES(5,'63f4d99a4db7b366','download','downloads','FAILED','download:dca85c5f8ea222d7e72f8102f87eddd5','c73edebbfb0f3197','2.zip','/data/home/parts/63f4d99a4db7b366','http://127.0.0.1:36277/2.zip','r2','a','/data/out/r2/a',1,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.511064','2026-12-25 07:06:34.515589','2026-12-25 07:06:34.475398','2026-12-25 07:06:34.515589','2026-12-25 07:06:34.475398',NULL,'host/boot/1',NULL,'NOT_FOUND','http://127.0.0.1:36277/2.zip answered 404 Not Found','{}');
INSERT INTO "jobs" VALUES(6,'3a9b5d25181d721f','extract','extracts','FAILED','extract:efe964a05e92f9285e71929444a40093','c73edebbfb0f3197','2.zip','/data/home/parts/3a9b5d25181d721f',NULL,'r2','a','/data/out/r2/a',1,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.520860','2026-12-25 07:06:34.525369','2026-12-25 07:06:34.475398','2026-12-25 07:06:34.525369','2026-12-25 07:06:34.475398',NULL,'host/boot/1',NULL,'PART_FAILED','Cannot extract: 2.zip failed (http://127.0.0.1:36277/2.zip answered 404 Not Found)','{}');
INSERT INTO "jobs" VALUES(7,'1fac40836959a91b','media','media','FAILED','media:6c5c63fd86a0c3901744c9034ce4bdd6','bf13bf0574ec1beb','127.0.0.1:36277/2.mp4','/data/home/parts/1fac40836959a91b','http://127.0.0.1:36277/2.mp4',NULL,NULL,'/data/out',1,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.530730','2026-12-25 07:06:34.534493','2026-12-25 07:06:34.490347','2026-12-25 07:06:34.534493','2026-12-25 07:06:34.490347',NULL,'host/boot/1',NULL,'REMOVED','The post was removed, or never existed (the link answered 404)','{}');
INSERT INTO "jobs" VALUES(8,'ac2cbe55bc974608','fic','ao3','FAILED','fic:work:2','49a7016b0a3c8f9c','https://archiveofourown.org/works/2','/data/home/parts/ac2cbe55bc974608','https://archiveofourown.org/works/2',NULL,NULL,NULL,0,1,0,1,3,2,0,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.537520','2026-12-25 07:06:34.544214','2026-12-25 07:06:34.498836','2026-12-25 07:06:34.544214','2026-12-25 07:06:34.498836',NULL,'host/boot/1',NULL,'NOT_FOUND','AO3 has no such work: it was deleted, or never existed','{}');
INSERT INTO "jobs" VALUES(9,'6215829568fa29e9','download','downloads','CANCELLED','download:94a6e4a462a3156fd92c91f0319a457f','2bf134a93f13a22b','3.zip','/data/home/parts/6215829568fa29e9','http://127.0.0.1:36277/3.zip','r3','a','/data/out/r3/a',1,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.672769','2026-12-25 07:06:34.642440','2026-12-25 07:06:34.672769','2026-12-25 07:06:34.642440',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(10,'4d14ee414c434b94','extract','extracts','CANCELLED','extract:4bb7dbd39fa423235e1be6e047a8b249','2bf134a93f13a22b','3.zip','/data/home/parts/4d14ee414c434b94',NULL,'r3','a','/data/out/r3/a',1,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.683574','2026-12-25 07:06:34.642440','2026-12-25 07:06:34.683574','2026-12-25 07:06:34.642440',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(11,'90bff9aec43e0a32','media','media','CANCELLED','media:4424f4f06ef1767a8b450aa2922c1445','ac4e5f5732c6b19c','127.0.0.1:36277/3.mp4','/data/home/parts/90bff9aec43e0a32','http://127.0.0.1:36277/3.mp4',NULL,NULL,'/data/out',1,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.703087','2026-12-25 07:06:34.658589','2026-12-25 07:06:34.703087','2026-12-25 07:06:34.658589',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(12,'84bebc571415c245','fic','ao3','CANCELLED','fic:work:3','bdfcc03ac5ba78ea','https://archiveofourown.org/works/3','/data/home/parts/84bebc571415c245','https://archiveofourown.org/works/3',NULL,NULL,NULL,0,1,0,0,3,1,0,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.711740','2026-12-25 07:06:34.664306','2026-12-25 07:06:34.711740','2026-12-25 07:06:34.664306',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(13,'5869a6ea1151507c','download','downloads','COMPLETED','download:e5daafa688eb0b61936167ea957b1eea','5a90f6f1d455c0ab','4.zip','/data/home/parts/5869a6ea1151507c','http://127.0.0.1:36277/4.zip','r4','a','/data/out/r4/a',1,1,100,1,3,2,114,114,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.844630','2026-12-25 07:06:34.857528','2026-12-25 07:06:34.816711','2026-12-25 07:06:34.857528','2026-12-25 07:06:34.816711',NULL,'host/boot/1','/data/home/parts/5869a6ea1151507c/done/4.zip',NULL,NULL,'{"size": 114}');
INSERT INTO "jobs" VALUES(14,'efa23c6510d104a2','extract','extracts','IN_PROGRESS','extract:0cf5a763691d55d67663e14561d50c66','5a90f6f1d455c0ab','4.zip','/data/home/parts/efa23c6510d104a2',NULL,'r4','a','/data/out/r4/a',1,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2026-12-25 07:06:49.882430','2026-12-25 07:06:34.882430',NULL,'2026-12-25 07:06:34.816711','2026-12-25 07:06:34.882430','2026-12-25 07:06:34.816711',NULL,'host/boot/1',NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(15,'f20a3f929cc422bb','media','media','IN_PROGRESS','media:6954a1a12679c9b01aa15c369842c7e3','1376833ae8805e97','127.0.0.1:36277/4.mp4','/data/home/parts/f20a3f929cc422bb','http://127.0.0.1:36277/4.mp4',NULL,NULL,'/data/out',1,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2026-12-25 07:06:49.882871','2026-12-25 07:06:34.882871',NULL,'2026-12-25 07:06:34.830942','2026-12-25 07:06:34.882871','2026-12-25 07:06:34.830942',NULL,'host/boot/1',NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(16,'b792dd3276025c7e','fic','ao3','IN_PROGRESS','fic:work:4','303e4897521db8e4','https://archiveofourown.org/works/4','/data/home/parts/b792dd3276025c7e','https://archiveofourown.org/works/4',NULL,NULL,NULL,0,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2026-12-25 07:06:49.883216','2026-12-25 07:06:34.883216',NULL,'2026-12-25 07:06:34.836821','2026-12-25 07:06:34.883216','2026-12-25 07:06:34.836821',NULL,'host/boot/1',NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(17,'00c60923cb7d46af','download','downloads','IN_PROGRESS','download:ee38252d0045b5df0929b863a77846a8','84e8b070fcd71c9b','running.bin','/data/home/parts/00c60923cb7d46af','http://127.0.0.1:36277/running.bin',NULL,NULL,'/data/out',1,0,0,1,3,1,0,NULL,NULL,NULL,NULL,'2026-12-25 07:06:49.881653','2026-12-25 07:06:34.881653',NULL,'2026-12-25 07:06:34.867704','2026-12-25 07:06:34.881653','2026-12-25 07:06:34.867704',NULL,'host/boot/1',NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(18,'c85bb65038be4af2','download','downloads','PENDING','download:65995740df314e577921fcd83834a84b','e16b3571a05a3feb','5.zip','/data/home/parts/c85bb65038be4af2','http://127.0.0.1:36277/5.zip','r5','a','/data/out/r5/a',1,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.971268','2026-12-25 07:06:34.971268','2026-12-25 07:06:34.971268',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(19,'0cf9614e26078c5a','extract','extracts','PENDING','extract:8150c9f76107000d392c840f3be30186','e16b3571a05a3feb','5.zip','/data/home/parts/0cf9614e26078c5a',NULL,'r5','a','/data/out/r5/a',1,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.971268','2026-12-25 07:06:34.971268','2026-12-25 07:06:34.971268',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(20,'055144a9e7bd32f6','media','media','PENDING','media:72d8c52c27b31735985fc4c35d16ac2f','4aee79dd94ad42a1','127.0.0.1:36277/5.mp4','/data/home/parts/055144a9e7bd32f6','http://127.0.0.1:36277/5.mp4',NULL,NULL,'/data/out',1,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.983025','2026-12-25 07:06:34.983025','2026-12-25 07:06:34.983025',NULL,NULL,NULL,NULL,NULL,'{}');
INSERT INTO "jobs" VALUES(21,'5aaf5b3b2960df86','fic','ao3','PENDING','fic:work:5','43d27ddb2a3c8869','https://archiveofourown.org/works/5','/data/home/parts/5aaf5b3b2960df86','https://archiveofourown.org/works/5',NULL,NULL,NULL,0,0,0,0,3,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'2026-12-25 07:06:34.993123','2026-12-25 07:06:34.993123','2026-12-25 07:06:34.993123',NULL,NULL,NULL,NULL,NULL,'{}');
CREATE TABLE media_requests (
	job_id TEXT NOT NULL, 
	overwrite BOOLEAN NOT NULL, 
	max_height INTEGER, 
	saved_key TEXT, 
	CONSTRAINT pk_media_requests PRIMARY KEY (job_id), 
	CONSTRAINT fk_media_requests_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "media_requests" VALUES('aa17068f0f8b6564',0,NULL,'media:c7cc058c715088aa1f2aeff929af60af');
INSERT INTO "media_requests" VALUES('1fac40836959a91b',0,NULL,NULL);
INSERT INTO "media_requests" VALUES('90bff9aec43e0a32',0,NULL,NULL);
INSERT INTO "media_requests" VALUES('f20a3f929cc422bb',0,NULL,NULL);
INSERT INTO "media_requests" VALUES('055144a9e7bd32f6',0,NULL,NULL);
CREATE TABLE queue_holds (
	id INTEGER NOT NULL, 
	queue TEXT NOT NULL, 
	type TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	ends_at DATETIME, 
	PRIMARY KEY (id)
);
INSERT INTO "queue_holds" VALUES(1,'media','pause','The media queue is paused','2026-12-25 07:06:34.999618',NULL);
CREATE TABLE webhook_messages (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	next_attempt_at DATETIME NOT NULL, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "webhook_messages" VALUES('msg_f7efdc350ae8c5860b7949f6','{"type": "job.finished", "timestamp": "2026-12-25T07:06:34.144922+00:00", "job": {"id": "9464c9dd5432022a", "kind": "download", "status": "COMPLETED", "name": "1.zip", "url": "http://127.0.0.1:36277/1.zip", "release_id": "r1", "asset_id": "a", "queue": "downloads", "trace_id": "d65194decf8b9a48", "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 114, "bytes_total": 114, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": "/data/home/parts/9464c9dd5432022a/done/1.zip", "error": null, "result": {"size": 114}, "created_at": "2026-12-25T07:06:33.951459Z", "updated_at": "2026-12-25T07:06:34.144922Z", "started_at": "2026-12-25T07:06:34.058121Z", "finished_at": "2026-12-25T07:06:34.144922Z"}}',0,'2026-12-25 07:06:34.144922','2026-12-25 07:06:34.144922');
INSERT INTO "webhook_messages" VALUES('msg_744ac23baea8f7d1b8ac33bb','{"type": "job.finished", "timestamp": "2026-12-25T07:06:34.295312+00:00", "job": {"id": "89c2388b58bfceef", "kind": "extract", "status": "COMPLETED", "name": "1.zip", "url": null, "release_id": "r1", "asset_id": "a", "queue": "extracts", "trace_id": "d65194decf8b9a48", "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 4, "bytes_total": 4, "bytes_per_second": null, "note": null, "waiting": null, "parts": ["9464c9dd5432022a"], "output": "/data/out/r1/a", "error": null, "result": {"format": "zip", "engine": "standard library", "files": 1, "size": 4, "encoding": null, "encoding_guessed": false}, "created_at": "2026-12-25T07:06:33.951459Z", "updated_at": "2026-12-25T07:06:34.295312Z", "started_at": "2026-12-25T07:06:34.160009Z", "finished_at": "2026-12-25T07:06:34.295312Z"}}',0,'2026-12-25 07:06:34.295312','2026-12-25 07:06:34.295312');
INSERT INTO "webhook_messages" VALUES('msg_64c4b61ad510c62a5cdc1ed5','{"type": "job.finished", "timestamp": "2026-12-25T07:06:34.383626+00:00", "job": {"id": "aa17068f0f8b6564", "kind": "media", "status": "COMPLETED", "name": "1", "url": "http://127.0.0.1:36277/1.mp4", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "f16530a467787648", "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 13772, "bytes_total": 13772, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": "/data/out/127.0.0.1/1 [87e4d609].mp4", "error": null, "result": {"files": ["/data/out/127.0.0.1/1 [87e4d609].mp4"], "thumbnail": "/data/out/127.0.0.1/1 [87e4d609].jpg", "source_type": "direct", "account": "127.0.0.1", "title": "1", "source_url": "http://127.0.0.1:36277/1.mp4", "post_id": null}, "created_at": "2026-12-25T07:06:34.019694Z", "updated_at": "2026-12-25T07:06:34.383626Z", "started_at": "2026-12-25T07:06:34.311521Z", "finished_at": "2026-12-25T07:06:34.383626Z"}}',0,'2026-12-25 07:06:34.383626','2026-12-25 07:06:34.383626');
INSERT INTO "webhook_messages" VALUES('msg_b486eee37bf98db89ed6f13f','{"type": "job.finished", "timestamp": "2026-12-25T07:06:34.442629+00:00", "job": {"id": "2baebd9187cf5e72", "kind": "fic", "status": "COMPLETED", "name": "A Work", "url": "https://archiveofourown.org/works/1", "release_id": null, "asset_id": null, "queue": "ao3", "trace_id": "f9e25156eee94bca", "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": null, "result": {"id": 1, "title": "A Work", "authors": ["writer"], "rating": "Mature", "warnings": ["No Archive Warnings Apply"], "categories": ["Gen"], "fandoms": ["Original Work"], "relationships": [], "characters": [], "freeforms": [], "language": "English", "updated": "2024-05-31", "chapters_posted": 1, "chapters_total": 1, "complete": true, "words": 1200, "kudos": 0, "hits": 0, "bookmarks": 0, "comments": 0, "type": "work", "url": "https://archiveofourown.org/works/1", "summary": "It begins.", "anonymous": false, "restricted": false, "published": "2024-05-31", "series": [], "original_authors": []}, "created_at": "2026-12-25T07:06:34.036938Z", "updated_at": "2026-12-25T07:06:34.442629Z", "started_at": "2026-12-25T07:06:34.391030Z", "finished_at": "2026-12-25T07:06:34.442629Z"}}',0,'2026-12-25 07:06:34.442629','2026-12-25 07:06:34.442629');
INSERT INTO "webhook_messages" VALUES('msg_bf2d18739efb4d1354821cde','{"type": "job.finished", "timestamp": "2026-12-25T07:06:34.515589+00:00", "job": {"id": "63f4d99a4db7b366", "kind": "download", "status": "FAILED", "name": "2.zip", "url": "http://127.0.0.1:36277/2.zip", "release_id": "r2", "asset_id": "a", "queue": "downloads", "trace_id": "c73edebbfb0f3197", "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": {"code": "NOT_FOUND", "message": "http://127.0.0.1:36277/2.zip answered 404 Not Found"}, "result": {}, "created_at": "2026-12-25T07:06:34.475398Z", "updated_at": "2026-12-25T07:06:34.515589Z", "started_at": "2026-12-25T07:06:34.511064Z", "finished_at": "2026-12-25T07:06:34.515589Z"}}',0,'2026-12-25 07:06:34.515589','2026-12-25 07:06:34.515589');
INSERT INTO "webhook_messages" VALUES('msg_574c052c4b8b6c28aa5cb5a1','{"type": "job.finished", "timestamp": "2026-12-25T07:06:34.525369+00:00", "job": {"id": "3a9b5d25181d721f", "kind": "extract", "status": "FAILED", "name": "2.zip", "url": null, "release_id": "r2", "asset_id": "a", "queue": "extracts", "trace_id": "c73edebbfb0f3197", "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": ["63f4d99a4db7b366"], "output": null, "error": {"code": "PART_FAILED", "message": "Cannot extract: 2.zip failed (http://127.0.0.1:36277/2.zip answered 404 Not Found)"}, "result": {}, "created_at": "2026-12-25T07:06:34.475398Z", "updated_at": "2026-12-25T07:06:34.525369Z", "started_at": "2026-12-25T07:06:34.520860Z", "finished_at": "2026-12-25T07:06:34.525369Z"}}',0,'2026-12-25 07:06:34.525369','2026-12-25 07:06:34.525369');
INSERT INTO "webhook_messages" VALUES('msg_4f1d83593a10681af6cd07d6','{"type": "job.finished", "timestamp": "2026-12-25T07:06:34.534493+00:00", "job": {"id": "1fac40836959a91b", "kind": "media", "status": "FAILED", "name": "127.0.0.1:36277/2.mp4", "url": "http://127.0.0.1:36277/2.mp4", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "bf13bf0574ec1beb", "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": {"code": "REMOVED", "message": "The post was removed, or never existed (the link answered 404)"}, "result": {}, "created_at": "2026-12-25T07:06:34.490347Z", "updated_at": "2026-12-25T07:06:34.534493Z", "started_at": "2026-12-25T07:06:34.530730Z", "finished_at": "2026-12-25T07:06:34.534493Z"}}',0,'2026-12-25 07:06:34.534493','2026-12-25 07:06:34.534493');
INSERT INTO "webhook_messages" VALUES('msg_f31563c07835e6bed5d135da','{"type": "job.finished", "timestamp": "2026-12-25T07:06:34.544214+00:00", "job": {"id": "ac2cbe55bc974608", "kind": "fic", "status": "FAILED", "name": "https://archiveofourown.org/works/2", "url": "https://archiveofourown.org/works/2", "release_id": null, "asset_id": null, "queue": "ao3", "trace_id": "49a7016b0a3c8f9c", "attempt": 1, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": {"code": "NOT_FOUND", "message": "AO3 has no such work: it was deleted, or never existed"}, "result": {}, "created_at": "2026-12-25T07:06:34.498836Z", "updated_at": "2026-12-25T07:06:34.544214Z", "started_at": "2026-12-25T07:06:34.537520Z", "finished_at": "2026-12-25T07:06:34.544214Z"}}',0,'2026-12-25 07:06:34.544214','2026-12-25 07:06:34.544214');
INSERT INTO "webhook_messages" VALUES('msg_bcc5ad6f198f94b2e80f5a26','{"type": "job.finished", "timestamp": "2026-12-25T07:06:34.672769+00:00", "job": {"id": "6215829568fa29e9", "kind": "download", "status": "CANCELLED", "name": "3.zip", "url": "http://127.0.0.1:36277/3.zip", "release_id": "r3", "asset_id": "a", "queue": "downloads", "trace_id": "2bf134a93f13a22b", "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": null, "result": {}, "created_at": "2026-12-25T07:06:34.642440Z", "updated_at": "2026-12-25T07:06:34.672769Z", "started_at": null, "finished_at": "2026-12-25T07:06:34.672769Z"}}',0,'2026-12-25 07:06:34.672769','2026-12-25 07:06:34.672769');
INSERT INTO "webhook_messages" VALUES('msg_df65039a14ba241f66e89461','{"type": "job.finished", "timestamp": "2026-12-25T07:06:34.683574+00:00", "job": {"id": "4d14ee414c434b94", "kind": "extract", "status": "CANCELLED", "name": "3.zip", "url": null, "release_id": "r3", "asset_id": "a", "queue": "extracts", "trace_id": "2bf134a93f13a22b", "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": null, "result": {}, "created_at": "2026-12-25T07:06:34.642440Z", "updated_at": "2026-12-25T07:06:34.683574Z", "started_at": null, "finished_at": "2026-12-25T07:06:34.683574Z"}}',0,'2026-12-25 07:06:34.683574','2026-12-25 07:06:34.683574');
INSERT INTO "webhook_messages" VALUES('msg_cbd888f3a1e1c64e7ef4a865','{"type": "job.finished", "timestamp": "2026-12-25T07:06:34.703087+00:00", "job": {"id": "90bff9aec43e0a32", "kind": "media", "status": "CANCELLED", "name": "127.0.0.1:36277/3.mp4", "url": "http://127.0.0.1:36277/3.mp4", "release_id": null, "asset_id": null, "queue": "media", "trace_id": "ac4e5f5732c6b19c", "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": null, "result": {}, "created_at": "2026-12-25T07:06:34.658589Z", "updated_at": "2026-12-25T07:06:34.703087Z", "started_at": null, "finished_at": "2026-12-25T07:06:34.703087Z"}}',0,'2026-12-25 07:06:34.703087','2026-12-25 07:06:34.703087');
INSERT INTO "webhook_messages" VALUES('msg_9109d3474f07f4b04f52ddbc','{"type": "job.finished", "timestamp": "2026-12-25T07:06:34.711740+00:00", "job": {"id": "84bebc571415c245", "kind": "fic", "status": "CANCELLED", "name": "https://archiveofourown.org/works/3", "url": "https://archiveofourown.org/works/3", "release_id": null, "asset_id": null, "queue": "ao3", "trace_id": "bdfcc03ac5ba78ea", "attempt": 0, "max_attempts": 3, "progress_percent": 0, "bytes_done": 0, "bytes_total": null, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": null, "error": null, "result": {}, "created_at": "2026-12-25T07:06:34.664306Z", "updated_at": "2026-12-25T07:06:34.711740Z", "started_at": null, "finished_at": "2026-12-25T07:06:34.711740Z"}}',0,'2026-12-25 07:06:34.711740','2026-12-25 07:06:34.711740');
INSERT INTO "webhook_messages" VALUES('msg_5766ffdfc28a8948fd76ba97','{"type": "job.finished", "timestamp": "2026-12-25T07:06:34.857528+00:00", "job": {"id": "5869a6ea1151507c", "kind": "download", "status": "COMPLETED", "name": "4.zip", "url": "http://127.0.0.1:36277/4.zip", "release_id": "r4", "asset_id": "a", "queue": "downloads", "trace_id": "5a90f6f1d455c0ab", "attempt": 1, "max_attempts": 3, "progress_percent": 100, "bytes_done": 114, "bytes_total": 114, "bytes_per_second": null, "note": null, "waiting": null, "parts": [], "output": "/data/home/parts/5869a6ea1151507c/done/4.zip", "error": null, "result": {"size": 114}, "created_at": "2026-12-25T07:06:34.816711Z", "updated_at": "2026-12-25T07:06:34.857528Z", "started_at": "2026-12-25T07:06:34.844630Z", "finished_at": "2026-12-25T07:06:34.857528Z"}}',0,'2026-12-25 07:06:34.857528','2026-12-25 07:06:34.857528');
CREATE TABLE webhook_release_checks (
	id TEXT NOT NULL, 
	release_id TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "webhook_release_checks" VALUES('47fa91dfc8c54a328e6daee7','r1');
INSERT INTO "webhook_release_checks" VALUES('fcad98193b75dc2f2d57ffc0','r1');
INSERT INTO "webhook_release_checks" VALUES('7e7a746e10a4253bf092bdbb','r2');
INSERT INTO "webhook_release_checks" VALUES('1b4213e7b7fde659efe54c5c','r2');
INSERT INTO "webhook_release_checks" VALUES('ed2f41c69ebfad0d1290f0db','r3');
INSERT INTO "webhook_release_checks" VALUES('5690ddf297a35f5ac5e24328','r3');
INSERT INTO "webhook_release_checks" VALUES('ca8b6b0ce8f38444523477b4','r4');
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
