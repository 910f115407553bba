# Usage: init.sh DIR FENCING NO_QUORUM_POLICY STICKINESS
# Gives an empty folder the cluster's first configuration. Any later one replaces it when the node joins.
state=$1/pacemaker
mkdir -p "$state/cib" "$state/pengine" "$state/cores" "$state/blackbox"
cat >"$state/cib/cib.xml" <<END
<cib validate-with="pacemaker-3.0" admin_epoch="0" epoch="1" num_updates="0">
  <configuration>
    <crm_config>
      <cluster_property_set id="cib-bootstrap-options">
        <nvpair id="fencing" name="stonith-enabled" value="$2"/>
        <nvpair id="fence-action" name="stonith-action" value="off"/>
        <nvpair id="no-quorum" name="no-quorum-policy" value="$3"/>
        <nvpair id="deadtime" name="dc-deadtime" value="4s"/>
        <nvpair id="inputs" name="pe-input-series-max" value="20"/>
        <nvpair id="warnings" name="pe-warn-series-max" value="20"/>
      </cluster_property_set>
    </crm_config>
    <nodes/>
    <resources>
      <primitive id="power" class="stonith" type="fence_monkey">
        <instance_attributes id="power-options">
          <nvpair id="power-hosts" name="pcmk_host_check" value="none"/>
        </instance_attributes>
      </primitive>
    </resources>
    <constraints/>
    <rsc_defaults>
      <meta_attributes id="defaults">
        <nvpair id="stickiness" name="resource-stickiness" value="$4"/>
      </meta_attributes>
    </rsc_defaults>
  </configuration>
  <status/>
</cib>
END
chown -R hacluster:haclient "$state"
