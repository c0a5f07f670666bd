#!/bin/sh
# Runs a command as the image's user dibs, after giving that user the data folder.
set -eu

# Whoever starts the container under another user has chosen the folder's owner too.
[ "$(id -u)" = 0 ] || exec "$@"

dibs=10001
for folder in "$DIBS_DATA_DIR" "${DIBS_BACKUP_DIR:-none}"; do
    case "$folder" in [Nn][Oo][Nn][Ee]) continue ;; esac
    mkdir -p "$folder"
    # Some disks have no owners. If Dibs then cannot write there, it says so itself.
    find "$folder/." ! -uid $dibs -exec chown -h $dibs:$dibs {} + || true
done
HOME=/home/dibs exec setpriv --reuid=$dibs --regid=$dibs --clear-groups --no-new-privs "$@"
