# pack defines version, stage and service, the file of shared functions.
Name: lastcall
Version: %{version}
Release: 1
Summary: Gets work off an EC2 instance before it goes away
License: Apache-2.0
Recommends: ca-certificates
AutoReqProv: no

%description
lastcall watches for Spot interruptions, Auto Scaling scale-in, maintenance
and shutdown. In the time that is left it drains Kubernetes pods, ECS tasks,
Nomad allocations, containers, load balancer targets and systemd units, and
runs your hook scripts.

%install
cp -a "%{stage}/." "%{buildroot}"

%post
%include %{service}
if [ "$1" -eq 1 ]; then after_install; else after_upgrade; fi

%preun
%include %{service}
if [ "$1" -eq 0 ]; then before_removal; fi

%postun
%include %{service}
if [ "$1" -eq 0 ]; then reload; fi

%files
%dir /etc/lastcall
%config(noreplace) /etc/lastcall/config.toml
/etc/lastcall/config.d
/etc/lastcall/hooks
/usr/bin/lastcall
/usr/lib/systemd/system/*
/usr/share/bash-completion/completions/lastcall
/usr/share/fish/vendor_completions.d/lastcall.fish
/usr/share/zsh/site-functions/_lastcall
/usr/share/man/man1/lastcall.1.gz
%dir /usr/share/doc/lastcall
%license /usr/share/doc/lastcall/*LICENSE*
%doc /usr/share/doc/lastcall/sbom.cdx.json
%doc /usr/share/doc/lastcall/README.md
%doc /usr/share/doc/lastcall/docs
%doc /usr/share/doc/lastcall/packaging
