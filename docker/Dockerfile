FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends 7zip chromium libarchive13 \
    && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir -c /src/constraints.txt /src && rm -rf /src

RUN useradd --create-home --uid 1000 tugline \
    && install -d -o tugline -g tugline /data/home /data/parts /data/output
USER tugline
WORKDIR /home/tugline

ENV TUGLINE_HOME=/data/home \
    TUGLINE_PARTS_DIR=/data/parts \
    TUGLINE_OUTPUT_DIR=/data/output \
    TUGLINE_HOST=0.0.0.0

EXPOSE 8470
CMD ["tugline", "up"]
