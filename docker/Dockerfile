FROM python:3.11-slim-trixie

# 7-Zip's RAR decoder is in non-free, for its licence. The last line fails a build that lacks it.
RUN sed -i 's/^Components: main$/& non-free/' /etc/apt/sources.list.d/debian.sources \
    && apt-get update \
    && apt-get install -y --no-install-recommends 7zip 7zip-rar chromium libarchive13t64 \
    && rm -rf /var/lib/apt/lists/* \
    && 7z i | grep -q '40303 Rar3'

COPY . /src
RUN pip install --no-cache-dir -c /src/constraints.txt /src && rm -rf /src

RUN useradd --create-home --uid 1000 tugline \
    && install -d -o tugline -g tugline /data/home /data/home/locks /data/parts /data/output
USER tugline
WORKDIR /home/tugline

ENV TUGLINE_HOME=/data/home \
    TUGLINE_PARTS_DIR=/data/parts \
    TUGLINE_OUTPUT_DIR=/data/output \
    TUGLINE_HOST=0.0.0.0

EXPOSE 8470
CMD ["tugline", "up"]
