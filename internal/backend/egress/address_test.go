package egress

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
)

func TestCheckAddr(t *testing.T) {
	for _, group := range []struct {
		addresses          string
		inCluster, locally bool
	}{
		{"10.0.0.7 172.16.0.1 192.168.1.1 100.64.0.1 203.0.113.9 fd00::7 2001:db8::1 64:ff9b::203.0.113.9", true, true},
		{"127.0.0.1 127.8.9.10 ::1 ::ffff:127.0.0.1 ::1%lo", false, true},
		{"169.254.169.254 169.254.0.1 ::ffff:169.254.169.254 64:ff9b::169.254.169.254 fe80::1 fe80::1%eth0", false, false},
		{"fd00:ec2::254 fd00:ec2::254%eth0 100.100.100.200", false, false},
		{"0.0.0.0 0.1.2.3 :: ::ffff:0.0.0.0 224.0.0.1 ff02::1 255.255.255.255", false, false},
	} {
		for address := range strings.FieldsSeq(group.addresses) {
			for policy, allowed := range map[Policy]bool{{}: group.inCluster, {AllowLoopback: true}: group.locally} {
				if err := policy.CheckAddr(netip.MustParseAddr(address)); errors.Is(err, ErrForbidden) == allowed {
					t.Errorf("%+v on %s: %v", policy, address, err)
				}
			}
		}
	}
}

func TestParseURL(t *testing.T) {
	for raw, cause := range map[string]string{
		"http://po.agents:8080/turn":       "",
		"HTTPS://po.example/?key=hidden":   "",
		"http://LOCALHOST.:80/?key=hidden": "own host",
		"http://po.localhost/":             "own host",
		"http://[::1]:80/":                 "own host",
		"http://[fe80::1%25eth0]/":         "link-local",
		"http://ana:hidden@po.example/":    "password",
		"file:///card.json":                "http://",
		"po.agents:8080":                   "http://",
		"http://:80/":                      "a host",
		"http://po example/?key=hidden":    "malformed",
	} {
		_, err := Policy{}.ParseURL(raw)
		if (err == nil) != (cause == "") || err != nil && (!strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hidden")) {
			t.Errorf("%s: got %v, want %q", raw, err, cause)
		}
	}
}
