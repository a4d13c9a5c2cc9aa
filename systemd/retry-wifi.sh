# Connects to a saved Wi-Fi network that is in range and set to connect by itself. leafedge-wifi-retry.service runs it.
# A board that is connected to another network leaves it only for the main board's.
export LC_ALL=C

nmcli -g RUNNING general | grep -qx running || exit 0
profiles=$(nmcli -g AUTOCONNECT-PRIORITY,TYPE,ACTIVE,AUTOCONNECT,UUID,NAME connection show | grep '^[^:]*:802-11-wireless:')
wanted='.*'
if printf '%s\n' "$profiles" | grep -q '^[^:]*:802-11-wireless:yes:'; then
    wanted=leafedge
fi

for uuid in $(printf '%s\n' "$profiles" | grep -x "[^:]*:802-11-wireless:no:yes:[^:]*:$wanted" | sort -rn | cut -d: -f5); do
    ssid=$(nmcli -g 802-11-wireless.ssid connection show uuid "$uuid")
    if nmcli -g SSID device wifi list | grep -qxF -e "$ssid" && nmcli connection up uuid "$uuid"; then
        break
    fi
done
