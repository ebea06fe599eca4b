FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/wholeword \
    && /opt/wholeword/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home wholeword \
    && install -d -o wholeword -m 700 /data /storage /var/cache/wholeword
COPY --from=build /opt/wholeword /opt/wholeword
ENV PATH=/opt/wholeword/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/wholeword \
    WHOLEWORD_DATA_DIR=/data \
    WHOLEWORD_HOST=0.0.0.0
USER 10001
WORKDIR /home/wholeword
# The cache stays writable: on another kind of processor, the kernels compile once more.
RUN python -c "import wholeword; wholeword.warm_up()"
EXPOSE 8000
ENTRYPOINT ["wholeword"]
CMD ["serve"]
