# Usage: member.sh add NAME PEER_URL | remove ID
# A change that timed out may have been made all the same, so each looks first whether it still has to be.
members=$(etcdctl member list) || exit
case $1 in
add) echo "$members" | grep -qF " $3," || etcdctl member add "$2" --peer-urls "$3" ;;
remove) ! echo "$members" | grep -q "^$2," || etcdctl member remove "$2" ;;
esac
