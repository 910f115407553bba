<configuration>
  <resources>
    <primitive id="plain" class="ocf" provider="pacemaker" type="Dummy">
      <operations><op id="plain-monitor" name="monitor" interval="2s"/></operations>
    </primitive>
    <primitive id="companion" class="ocf" provider="pacemaker" type="Dummy">
      <operations><op id="companion-monitor" name="monitor" interval="30s"/></operations>
    </primitive>
    <primitive id="loner" class="ocf" provider="pacemaker" type="Dummy">
      <operations><op id="loner-monitor" name="monitor" interval="30s"/></operations>
    </primitive>
    <group id="pair">
      <primitive id="first" class="ocf" provider="pacemaker" type="Dummy">
        <operations><op id="first-monitor" name="monitor" interval="30s"/></operations>
      </primitive>
      <primitive id="second" class="ocf" provider="pacemaker" type="Dummy">
        <operations><op id="second-monitor" name="monitor" interval="30s"/></operations>
      </primitive>
    </group>
    <clone id="everywhere">
      <primitive id="cloned" class="ocf" provider="pacemaker" type="Dummy">
        <operations><op id="cloned-monitor" name="monitor" interval="30s"/></operations>
      </primitive>
    </clone>
  </resources>
  <constraints>
    <rsc_colocation id="companion-with-plain" rsc="companion" with-rsc="plain" score="INFINITY"/>
    <rsc_colocation id="loner-without-plain" rsc="loner" with-rsc="plain" score="-INFINITY"/>
    <rsc_location id="not-on-remotes" rsc-pattern="^(plain|companion|loner|pair|everywhere)$" resource-discovery="never">
      <rule id="is-remote" score="-INFINITY">
        <expression id="is-remote-kind" attribute="#kind" operation="ne" value="cluster"/>
      </rule>
    </rsc_location>
  </constraints>
</configuration>
