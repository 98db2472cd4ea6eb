"""A small stand-in for AO3, for `tugline demo`."""

DEMO_LINK = "https://archiveofourown.org/works/1"

_WORK = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>The Long Way Up the Estuary</title></head>
<body><div id="main" class="works-show region">
<dl class="work meta group">
  <dd class="rating tags"><a class="tag">General Audiences</a></dd>
  <dd class="warning tags"><a class="tag">No Archive Warnings Apply</a></dd>
  <dd class="category tags"><a class="tag">Gen</a></dd>
  <dd class="fandom tags"><a class="tag">Original Work</a></dd>
  <dd class="relationship tags"><a class="tag">Tugboat &amp; Barge</a></dd>
  <dd class="character tags"><a class="tag">Tugboat</a> <a class="tag">Barge</a></dd>
  <dd class="freeform tags"><a class="tag">Slow Burn</a> <a class="tag">Bad Weather</a></dd>
  <dd class="language">English</dd>
  <dd class="stats"><dl class="stats">
    <dd class="published">2024-05-31</dd><dd class="words">1,204</dd>
    <dd class="chapters">1/1</dd><dd class="kudos">12</dd><dd class="hits">140</dd>
  </dl></dd>
</dl>
<div id="workskin">
  <div class="preface group">
    <h2 class="title heading">The Long Way Up the Estuary</h2>
    <h3 class="byline heading">Anonymous</h3>
    <div class="summary module"><blockquote class="userstuff">
      <p>The line parts three times before dawn. The tug goes back for the barge every time.</p>
    </blockquote></div>
  </div>
  <div id="chapters"><p>The tide turned at four.</p></div>
</div>
</div></body></html>
"""


def demo_pages() -> dict[str, tuple[str, bytes]]:
    """Content type and body, by URL path."""
    return {"/works/1": ("text/html; charset=utf-8", _WORK.encode())}
