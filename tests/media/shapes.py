"""JSON in the shapes that X and TikTok use."""

import json


def x_media(*variants, kind="video", image="", milliseconds=2000):
    """A variant is a URL and its bit rate; a playlist has none."""
    listed = [
        {"url": url, "content_type": "video/mp4", "bitrate": bitrate}
        if bitrate is not None
        else {"url": url, "content_type": "application/x-mpegURL"}
        for url, bitrate in variants
    ]
    info = {"variants": listed, "duration_millis": milliseconds}
    return {"type": kind, "media_url_https": image, "video_info": info}


def x_photo(url):
    return {"type": "photo", "media_url_https": url}


def tweet(post_id, *media, handle="Night_Owl", text="Rain &amp; glass https://t.co/a", **more):
    return {
        "__typename": "Tweet",
        "rest_id": post_id,
        "core": {"user_results": {"result": {"rest_id": "1", "core": {"screen_name": handle}}}},
        "legacy": {"full_text": text, "extended_entities": {"media": list(media)}},
        **more,
    }


def tweet_result(result):
    return {"data": {"tweetResult": {"result": result} if result else {}}}


def tweet_detail(results):
    entries = [
        {"entryId": f"tweet-{id_}", "content": {"itemContent": {"tweet_results": {"result": one}}}}
        for id_, one in results.items()
    ]
    thread = {"instructions": [{"entries": entries}]}
    return {"data": {"threaded_conversation_with_injections_v2": thread}}


def tiktok_size(url, height, codec="h264"):
    return {"CodecType": codec, "Bitrate": 1000, "PlayAddr": {"UrlList": [url], "Height": height}}


def tiktok_data(post_id="7", status=0, photos=(), **video):
    item = {"id": post_id, "desc": "A dance", "author": {"uniqueId": "night.owl"}, "video": video}
    item["imagePost"] = {"images": [{"imageURL": {"urlList": [url]}} for url in photos]}
    detail = {"statusCode": status, **({} if status else {"itemInfo": {"itemStruct": item}})}
    return {"__DEFAULT_SCOPE__": {"webapp.video-detail": detail}}


def tiktok_page(data):
    tag = '<script id="__UNIVERSAL_DATA_FOR_REHYDRATION__" type="application/json">'
    return f"{tag}{json.dumps(data)}</script>"
