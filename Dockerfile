# Untested: no container engine has built this image yet.
FROM python:3.12-slim

RUN --mount=type=bind,target=/source pip install --no-cache-dir "/source[server,postgres]" \
    && useradd --create-home memvouch
USER memvouch
WORKDIR /home/memvouch

# The embedding model goes into the image, so that a container needs no network to start.
RUN mkdir journal && python -c "import memvouch; memvouch.OnnxEmbedder()(['ready'])"

EXPOSE 8750
ENTRYPOINT ["memvouch"]
CMD ["serve", "--host", "0.0.0.0"]
