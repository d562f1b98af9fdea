"""The same command lines go through a link named `docker` and through a current Docker.

A line that starts with "!" must fail. The `engines` fixture says what $IN and $OUT are."""

from helpers.docker import registry_in_reach
from helpers.host import free_port


def test_pull_tag_and_push(engines):
    engines.agree_on("""
        docker pull $IN
        docker pull $IN:latest
        docker image pull -q $IN:v2
        docker pull $IN@$V2
        docker pull $IN:v2@$V2
        docker pull --platform linux/$(dpkg --print-architecture) $IN:multi
        docker run --rm --pull never $IN:multi cat /version
        ! docker pull $IN:absent
        ! docker pull UPPER
        ! docker pull
        ! docker pull $IN $IN
        ! docker pull --absent $IN
        docker tag $IN $OUT
        docker image tag $IN:v2 $OUT:two
        docker tag $V2 $OUT:by-id
        docker tag ${V2:7:12} $OUT:by-short-id
        docker tag $IN@$V2 $OUT:by-digest
        ! docker tag $IN:absent $OUT:absent
        ! docker tag $IN $OUT@$V2
        ! docker tag $IN Upper
        ! docker tag $IN
        docker push $OUT
        docker image push -q $OUT:two
        docker push $OUT:two
        docker push --all-tags $OUT | sort
        ! docker push $OUT:absent
        ! docker push $OUT@$V2
        ! docker push -a $OUT:two
        docker rmi $OUT:by-id && docker pull $OUT:by-id
    """)


def test_images(engines):
    engines.agree_on(r"""
        docker images
        docker images -q
        docker pull -q $IN && docker pull -q $IN:v2 && docker tag $IN plain && docker tag $IN team/app:night_1
        docker images | sort
        docker images plain
        docker image ls --digests --no-trunc $IN
        docker image list -aq
        docker images -q --no-trunc
        docker images "team/app:night_*" -q
        docker images "team/*" -q
        docker images "*" -q
        docker images team -q
        docker images absent
        docker images --format '{{.Repository}}:{{.Tag}} {{.ID}} {{.CreatedAt}} {{.CreatedSince}} {{.Size}}' | sort
        docker images --format 'table {{.Tag}}\t{{.ID}}\t{{.Digest}}' $IN
        docker images --format 'table {{.Repository}}: {{.Tag}}' plain
        docker images --format table plain
        docker images --format json plain | grep -oE '"(ID|Repository|Tag|CreatedAt)":"[^"]*"'
        docker images --format '{{.Tag}}' -q plain
        docker images -q --filter label=team=red
        docker images -q --filter label=team --filter label=absent
        docker images -q --filter reference=plain --filter "reference=*/app"
        docker images -q --filter dangling=true
        docker images -q --filter dangling=false
        docker images -q --filter before=$IN:v2
        docker images -q --filter since=plain
        docker images -q --filter until=2024-06-01
        ! docker images --filter since=absent
        ! docker images --filter absent=1
        ! docker images --filter dangling=maybe
        ! docker images --format '{{.Absent}}'
        ! docker images --format '{{.ID'
        docker tag plain $IN:v2
        docker images --format '{{.Repository}} {{.Tag}} {{.ID}}' --filter dangling=true
        docker inspect -f '{{.RepoTags}}' $V2
        docker tag plain moved && docker tag $V2 moved
        docker images --format '{{.Repository}} {{.Tag}} {{.ID}}' | sort
        docker pull -q $IN@$MULTI
        docker images --format '{{.Repository}} {{.Tag}}' $IN | sort
        docker images -q --filter dangling=true
    """)


def test_inspect_of_images(engines):
    engines.agree_on(r"""
        docker pull -q $IN && docker pull -q $IN:v2 && docker pull -q $IN:multi && docker tag $IN plain
        docker inspect --format 'Image ID: {{.Id}}' $IN
        docker inspect -f '{{.ID}}' $IN $IN:v2 plain $V2 ${V2:7:12}
        docker inspect -f '{{ index .Config.Labels "a.b" }}' $IN $IN:v2
        docker inspect -f '{{ index .Config.Labels "absent" }}' $IN
        docker inspect -f '{{.Config.Labels.team}} {{.Config.Labels.absent}}' $IN
        docker inspect -f 'Image labels: {{json .Config.Labels}}' $IN $IN:v2
        docker inspect -f '{{range $name, $value := .Config.Labels}}{{$name}}={{$value}};{{end}}' $IN $IN:v2
        docker inspect -f '{{index .RepoDigests 0}}' $IN:v2 $IN:multi
        docker inspect -f '{{.RepoTags}} {{join .RepoDigests ","}}' $IN
        docker inspect -f '{{.Os}}/{{.Architecture}} {{.Created}} {{len .RootFS.Layers}} {{.RootFS.Type}}' $IN:v2
        docker inspect -f '{{.Config.Cmd}} {{.Config.Entrypoint}} {{.Config.WorkingDir}} [{{.Config.User}}]' $IN
        docker inspect -f '{{json .Config.Cmd}} {{json .Config.Entrypoint}} {{json .Config.Env}}' $IN $IN:v2
        docker inspect -f '{{range .Config.Env}}{{println .}}{{end}}' $IN
        docker inspect -f '{{.Config.ExposedPorts}} {{.Config.Volumes}} {{.Config.Labels}}' $IN:v2
        docker inspect -f '{{if .Config.Healthcheck}}yes{{else}}no{{end}} [{{.Config.StopSignal}}]' $IN
        docker inspect -f '{{gt .Size 1000}} [{{.Parent}}] [{{.Comment}}] [{{.Author}}]' $IN
        docker inspect -f '{{.Id}}\t{{.Os}}' $IN
        docker inspect $IN | python3 -c 'import json, sys; print(json.load(sys.stdin)[0]["Config"]["Labels"])'
        docker inspect --format json $IN $IN:v2 | python3 -c 'import json, sys; print(len(json.load(sys.stdin)))'
        docker image inspect -f '{{.Id}}' $IN@$V2
        docker inspect --type image -f '{{.Id}}' $IN
        ! docker inspect --type container $IN
        ! docker inspect absent
        ! docker inspect Absent
        ! docker inspect -f '{{.Id}}' absent
        ! docker image inspect $OUT
        ! docker image inspect -f '{{.Id}}' $IN absent $IN:v2
        ! docker inspect -f '{{.Absent}}' $IN
        docker inspect -f '{{.Id' $IN || echo refused
        ! docker inspect -f '{{index .RepoDigests 9}}' $IN
        ! docker inspect
    """)


def test_templates(engines):
    templates = r"""
        {{lower "AB"}} {{upper .Os}} {{title "ab cd"}} {{truncate .Id 10}} [{{pad .Os 1 2}}]
        {{split .Id ":"}} {{index (split .Id ":") 0}} {{slice .Id 7 19}} {{.Os | printf "%-8s|%s" "a"}}
        {{printf "%5d|%05d|%q|%v|%t|%.3s|%%" 1 2 "a" .Config.Cmd true .Os}} {{print 1 2 "a" 3}}
        {{and 1 0}} {{or "" "b"}} {{not .Config.Cmd}} {{eq .Os "a" "linux"}} {{ne 1 2}} {{lt 1 2}} {{ge "a" "b"}}
        {{with .Config}}{{.Cmd}}{{$.Os}}{{end}} {{with .Author}}a{{else}}b{{end}}
        {{if eq .Os "a"}}1{{else if eq .Os "linux"}}2{{else}}3{{end}}
        {{range $i, $e := .RootFS.Layers}}{{if $i}},{{end}}{{$e | len}}{{else}}none{{end}}
        a {{- .Os -}} b {{/* nothing */}} {{$x := .Os}}{{$x}} {{"\t\n"}} {{`\n`}} {{(.Config).Cmd}}
        {{$x := 1}}{{range .Config.Env}}{{$x = .}}{{end}}{{$x}}
        {{range $k, $v := .Config.Labels}}{{if eq $k "a.b"}}{{continue}}{{end}}{{$v}}{{break}}{{end}}
        {{if and .Config.Entrypoint (index .Config.Entrypoint 0)}}a{{else}}b{{end}}
        {{json "<a&b>"}} {{len .Config.Labels}} {{.Config.Labels}} {{-1}} {{1.5}}
    """
    engines.agree_on(
        "docker pull -q $IN\n"
        + "".join(f"docker inspect -f '{each.strip()}' $IN\n" for each in templates.splitlines()[1:-1])
    )


def test_rmi(engines):
    engines.agree_on("""
        docker pull -q $IN && docker pull -q $IN:v2 && docker tag $IN:v2 a && docker tag a b:1 && docker tag a b:2
        docker rmi a
        ! docker rmi a
        docker rmi -f a
        ! docker rmi $V2
        ! docker image rm absent b:1
        docker rmi -f ${V2:7:12} | sort
        docker images -q
        docker pull -q $IN:v2 && docker tag $IN:v2 $IN:again
        ! docker rmi $V2
        docker images -q $IN:again | xargs docker rmi -f | sort
        docker pull -q $IN:v2 && docker tag $IN:v2 moved && docker tag $IN moved && docker rmi $IN:v2 moved
        docker run --name ended $IN true
        ! docker rmi $IN
        ! docker rmi $LATEST
        docker tag $IN other && docker rmi other
        docker rmi -f $IN
        docker images --format '{{.Repository}} {{.Tag}} {{.ID}}'
        docker start ended && docker wait ended && docker rm ended
        docker image prune -f | grep -v untagged:
        docker run -d --name runs $IN:v2 sleep 600
        ! docker rmi $IN:v2
        ! docker rmi -f $V2
        docker tag $IN:v2 other
        ! docker rmi -f $V2
        docker rmi other
        docker rmi --force --no-prune $IN:v2
        docker exec runs cat /version
        docker rm -f runs
        docker rmi $V2
        docker pull -q $IN@$V2 && docker image prune -f && docker rmi $IN@$V2
        docker run --name ended $IN true && docker rmi -f $LATEST
        docker images -q
    """)


def test_save_and_load(engines):
    engines.agree_on("""
        docker pull -q $IN && docker pull -q $IN:v2 && docker tag $IN:v2 app:1 && docker tag $IN app:2
        docker save -o one.tar app:1
        docker image save app > all.tar
        docker save app:1 $IN | gzip -1 > two.tgz
        docker save $V2 > unnamed.tar
        tar -xOf all.tar manifest.json | grep -o '"RepoTags":[^]]*]' | sort
        ! docker save -o absent.tar absent
        ! docker save -o absent/a.tar app:1
        ! docker save
        ls -A
        docker rmi -f $V2 $LATEST > /dev/null
        docker load -i one.tar
        docker image load -q < all.tar | sort
        cat two.tgz | docker load | sort
        docker rmi -f $V2 > /dev/null && docker load --input unnamed.tar
        docker images --format '{{.Repository}} {{.Tag}} {{.ID}}' | sort
        docker run --rm $V2 cat /version
        ! docker load -i absent.tar
        ! echo text | docker load
        ! head -c 200000 one.tar | docker load
    """)


def test_each_loads_what_the_other_saved(engines):
    engines.agree_on("""
        docker pull -q $IN && docker pull -q $IN:v2 && docker pull -q $IN:multi
        docker save -o ../$(basename $PWD).tar $IN && docker image prune -af > /dev/null
        docker load -i $(ls ../*.tar | grep -v /$(basename $PWD).tar) | sort
        docker inspect -f '{{.Id}} {{.RepoTags}}' $IN $IN:v2
        docker run --rm --pull never $IN:v2 cat /version
        docker run --rm --pull never $IN:multi cat /version
    """)


def test_ps(engines):
    engines.agree_on(r"""
        docker ps
        docker pull -q $IN && docker pull -q $IN:v2 && docker volume create data
        ! docker run --name failed --label job=1 $IN:v2 sh -c 'echo "<a long command>" && exit 3'
        docker run --name passed --network none -v data:/data $IN true
        docker run -d --name runs --label job=2 --network host $IN sleep 600
        docker ps
        docker ps -a
        docker container ls -a --no-trunc
        docker ps -aq
        docker ps --format "  {{.ID}} {{.Names}} {{.Status}}"
        docker ps -a --format 'table {{.Names}}\t{{.State}}\t{{.Networks}}\t{{.Mounts}}\t{{.Label "job"}}'
        docker ps -a --format '{{.Image}} {{.Command}} {{.CreatedAt}} {{.RunningFor}} [{{.Ports}}]'
        docker ps -a --format '{{.Labels}}' -f name=failed
        docker ps --format json | python3 -c 'import json, sys; print(json.load(sys.stdin)["Names"])'
        docker ps -a --format '{{.Names}}' -f 'name=^runs$' -f name=ail
        docker ps -a --format '{{.Names}}' -f 'name=^/passed$'
        docker ps --format '{{.Names}}' -f status=exited
        docker ps --format '{{.Names}}' -f status=paused -f status=running
        docker ps --format '{{.Names}}' -f exited=3
        docker ps -a --format '{{.Names}}' -f exited=0
        docker ps -a --format '{{.Names}}' -f label=job -f label=team=red
        docker ps -a --format '{{.Names}}' -f ancestor=$IN:v2
        docker ps -a --format '{{.Names}}' -f ancestor=$LATEST
        docker ps -a --format '{{.Names}}' -f ancestor=absent
        docker ps -a --format '{{.Names}}' -f id=$(docker ps -q)
        docker ps -a --format '{{.Names}}' -f volume=data
        docker ps -a --format '{{.Names}}' -f network=host
        docker ps --format '{{.Names}}' -f before=runs
        docker ps -a --format '{{.Names}}' -f since=failed
        docker ps -l --format '{{.Names}}'
        docker ps -n 2 --format '{{.Names}}'
        ! docker ps -f status=absent
        ! docker ps -f exited=absent
        ! docker ps -f absent=1
        ! docker ps --format '{{.Absent}}'
    """)


def test_inspect_of_containers(engines):
    engines.agree_on(r"""
        docker pull -q $IN && docker volume create data
        ! docker run --name failed -l job=1 -u jenkins -w /etc -e A=b -v data:/data:ro $IN sh -c 'exit 3'
        docker run -dt --name runs --network host --entrypoint sleep -v /usr/share:/share $IN 600
        docker inspect -f '{{.Name}} {{.Id}} {{.Image}} {{.Config.Image}} {{.Path}} {{.Args}} {{.Created}}' failed runs
        docker inspect -f '{{.State.Status}} {{.State.Running}} {{.State.ExitCode}} {{gt .State.Pid 0}}' failed runs
        docker inspect -f '{{.State.StartedAt}} {{.State.FinishedAt}} {{.RestartCount}}' failed runs
        docker inspect -f '{{.State.Paused}} {{.State.Dead}} [{{.State.Error}}]' failed
        docker inspect -f '{{if .State.Health}}{{.State.Health.Status}}{{else}}none{{end}}' runs
        docker inspect -f '{{json .Config.Labels}} {{.Config.User}} {{.Config.WorkingDir}} {{.Config.Tty}}' failed runs
        docker inspect -f '{{json .Config.Entrypoint}} {{json .Config.Cmd}}' failed runs
        docker inspect -f '{{range .Config.Env}}{{println .}}{{end}}' failed | sort
        docker inspect -f '{{.HostConfig.NetworkMode}} {{.HostConfig.AutoRemove}}' failed runs
        docker inspect -f '{{range .Mounts}}{{.Type}} [{{.Name}}] {{.Destination}} {{.RW}}{{end}}' failed runs
        docker inspect -f '{{(index .Mounts 0).Source}}' runs
        docker container inspect -f '{{.Name}}' $(docker ps -q) $(docker ps -q | cut -c-6)
        docker inspect -f '{{.Name}}' $(docker ps -q | cut -c-8) /runs
        docker container inspect runs > /dev/null
        docker tag $IN runs && docker inspect -f '{{.Id}}' runs && docker inspect --type image -f '{{.Id}}' runs
        docker inspect -f '{{.Name}} {{.Driver}}' data
        docker inspect --type volume -f '{{.Name}}' data
        ! docker container inspect absent
        ! docker container inspect $IN
        ! docker inspect -f '{{.State.Running}}' $IN runs
    """)


def test_kill_wait_stop_and_rm(engines):
    engines.agree_on("""
        docker pull -q $IN
        for name in one two three four; do docker run -d --name $name $IN sleep 600; done
        docker kill one
        docker wait one
        ! docker kill one
        ! docker container kill absent two
        ! docker container wait one absent two
        ! docker kill -s ABSENT three
        ! docker kill
        ! docker wait
        docker run -d --name traps $IN sh -c 'trap "exit 7" USR1; touch ready; sleep 600 & wait'
        docker exec traps sh -c 'until test -e ready; do sleep 0.05; done'
        docker kill --signal SIGUSR1 traps && docker wait traps
        docker start one two
        ! docker start absent traps
        docker kill -s 9 one && docker kill -s kill two
        ! docker rm three
        docker stop -t 0 three one
        docker container stop --timeout 0 $(docker ps -q -f name=^four$)
        ! docker stop absent
        ! docker exec one true
        ! docker exec absent true
        ! docker logs absent
        docker rm -v $(docker inspect -f '{{.Name}}' one)
        ! docker rm absent two
        docker rm -f absent
        docker container rm -fv three four traps
        docker ps -aq
    """)


def test_port(engines):
    one, other = free_port(), free_port()
    engines.agree_on(f"""
        docker pull -q $IN
        docker run -d --name web -p 127.0.0.1:{one}:80 -p 127.0.0.1:{other}:53/udp $IN sleep 600
        docker port web
        docker port web 80
        docker container port web 53/udp
        ! docker port web 53
        ! docker port web text
        ! docker port absent
        docker ps --format '{{{{.Ports}}}}'
        docker inspect -f '{{{{json .NetworkSettings.Ports}}}}' web
        docker inspect -f '{{{{(index (index .NetworkSettings.Ports "80/tcp") 0).HostPort}}}}' web
        docker kill web && docker port web
        ! docker port web 80
    """)


def test_volumes(engines):
    engines.agree_on(r"""
        docker volume ls
        docker volume create one && docker volume create one && docker volume create --name two
        docker volume create --driver local --label job=1 three
        docker volume create
        ! docker volume create a/b
        docker pull -q $IN && docker run --name user -v one:/data -v made:/made $IN touch /data/file
        docker volume ls | sed -E 's/[0-9a-f]{64}/id/' | sort
        docker volume ls -q --filter dangling=false
        docker volume ls -q --filter label=job=1
        docker volume list --format '{{.Name}} {{.Scope}} [{{.Labels}}]' -f name=^t
        docker volume inspect -f '{{.Name}} {{.Driver}} {{json .Labels}}' one three
        ls $(docker volume inspect -f '{{.Mountpoint}}' one)
        ! docker volume inspect absent
        ! docker volume rm one
        ! docker volume rm -f one
        ! docker volume rm absent two
        docker volume rm -f absent
        docker volume prune -f
        docker volume prune -af --filter label=absent
        docker volume prune --all --force
        docker rm -v user && docker volume ls -q
        docker volume create && docker system prune -f --volumes && docker volume ls -q
    """)


def test_prunes(engines):
    engines.agree_on("""
        docker container prune -f
        docker image prune -f
        docker builder prune -f
        docker buildx prune -af --filter until=24h
        docker system prune -f
        docker pull -q $IN && docker pull -q $IN:v2 && docker tag $IN $IN:v2
        docker run --name kept -l keep $IN true && docker run --name ended $IN true
        docker run -d --name runs $IN sleep 600
        docker system df --format '{{.Type}}: {{.TotalCount}} {{.Active}}'
        docker system df | sed -E 's/ \\([0-9]+%\\)//'
        docker container prune -f --filter until=1h
        docker container prune -f --filter 'label!=keep'
        ! docker container prune -f --filter absent=1
        ! docker container prune -f --filter until=absent
        echo n | docker container prune > /dev/null
        docker system prune > /dev/null
        docker ps -a --format '{{.Names}}'
        docker image prune -f --filter until=2024-06-01
        docker image prune -af --filter until=1h
        docker image prune -f | grep -vE '(deleted|untagged): sha256'
        docker pull -q $IN:multi
        docker rmi $IN:v2 && docker image prune -af --filter label=team
        docker image prune -af --filter 'label!=team' | grep -v deleted:
        docker images --format '{{.Tag}}' | sort
        echo y | docker system prune > /dev/null
        docker ps -a --format '{{.Names}}'
        docker kill runs && docker system prune -af | grep -v deleted:
        docker images -q
    """)


def test_info_version_and_usage(engines):
    engines.agree_on("""
        docker pull -q $IN && docker run --name ended $IN true && docker run -d $IN sleep 600
        docker info | grep -E '^ +(Containers|Running|Stopped|Images|CPUs|OSType|Architecture|Total Memory):'
        docker info --format '{{.Containers}} {{.ContainersRunning}} {{.Images}} {{.NCPU}} {{.MemTotal}} {{.Name}}'
        docker system info -f '{{.OSType}} {{.Architecture}} {{.KernelVersion}} {{.CgroupVersion}} {{.Driver}}'
        docker info -f '{{.DefaultRuntime}} {{.OperatingSystem}} {{.Swarm.LocalNodeState}}'
        test -d "$(docker info --format '{{.DockerRootDir}}')"
        docker info --format json | python3 -c 'import json, sys; print(json.load(sys.stdin)["OSType"])'
        ! docker info --format '{{.Absent}}' > /dev/null
        docker version | grep -oE '^(Client|Server):'
        docker version --format '{{.Client.Os}}/{{.Server.Arch}} {{.Server.Version | len | lt 0}}'
        docker --version > /dev/null && docker -v > /dev/null && docker buildx version > /dev/null
        (docker && docker help && docker help ps && docker image) &> /dev/null
        ! docker absent
        ! docker image absent
        ! docker --absent
        ! docker info more
        ! docker run --absent $IN
        ! docker run
        ! docker exec ended
    """)


def test_login_and_logout(engines, current_daemon, tmp_path):
    (tmp_path / "private").mkdir()
    with registry_in_reach(current_daemon, tmp_path / "private", login=("me", "word")) as private:
        engines.agree_on(f"""
            docker pull -q $IN && docker tag $IN {private.host}/app
            ! docker push -q {private.host}/app
            ! echo wrong | docker login -u me --password-stdin {private.host}
            echo word | docker login -u me --password-stdin {private.host}
            docker push -q {private.host}/app
            docker logout {private.host}
            ! docker pull -q {private.host}/app
            docker logout {private.host}
            docker logout
        """)
